#ifndef KILN_CLIENT_CLI_PRECOMPILED_H
#define KILN_CLIENT_CLI_PRECOMPILED_H

// The costly headers of the command and its tests.

#include "client/Client.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <complex>
#include <map>
#include <random>
#include <set>
#include <span>
#include <thread>

#endif // KILN_CLIENT_CLI_PRECOMPILED_H
