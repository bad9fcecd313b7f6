#ifndef KILN_TESTS_SERVER_PRECOMPILED_H
#define KILN_TESTS_SERVER_PRECOMPILED_H

#include "proto/Precompiled.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#endif // KILN_TESTS_SERVER_PRECOMPILED_H
