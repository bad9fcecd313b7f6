# Script: writes the bytes of INPUT to OUTPUT as a C string literal.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
file(WRITE ${OUTPUT} "\"${escaped}\"\n")
