// RUN: kiln-opt %s --split-input-file --verify-diagnostics

// expected-error @+2 {{the data of this constant was elided}}
// expected-note @+1 {{--zero-fill-elided}}
%0 = arith.constant dense_resource<__elided__> : tensor<4xf32>

// -----

// expected-error @+2 {{resource 'lost' has no data in this file}}
// expected-note @+1 {{--zero-fill-elided}}
memref.global constant @table : memref<4xf32> = dense_resource<lost>

// -----

// expected-error @+1 {{constant has 4 bytes of data, but 'tensor<4xf32>' needs 16}}
%0 = arith.constant dense_resource<short> : tensor<4xf32>
{-# dialect_resources: {builtin: {short: "0x040000000000803F"}} #-}

// -----

// expected-error @+1 {{is larger than the limit of 16 GiB}}
%0 = arith.constant dense<1> : tensor<1000000x1000000xi8>

// -----

// expected-error @+2 {{kiln does not take sparse constants}}
// expected-note @+1 {{dense}}
%0 = arith.constant sparse<[[0]], [1.0]> : tensor<4xf32>

// -----

// expected-error @+1 {{kiln does not take constants of type 'tensor<?xf32>'}}
%0 = arith.constant dense_resource<any> : tensor<?xf32>

// -----

// expected-error @+1 {{expected a hex digit or the closing quote}}
{-# dialect_resources: {builtin: {bad: "0x040000000000g03F"}} #-}

// -----

// expected-error @+1 {{odd number of digits}}
%0 = arith.constant dense<"0x0000803"> : tensor<1xf32>

// -----

// expected-error @+1 {{resource 'stub' lacks its four bytes of alignment}}
{-# dialect_resources: {builtin: {stub: "0x04"}} #-}

// -----

// expected-error @+1 {{expected a hex string for resource 'word'}}
{-# dialect_resources: {builtin: {word: true}} #-}

// -----

// expected-error @+1 {{resource 'twin' is defined twice}}
{-# dialect_resources: {builtin: {twin: "0x01000000", "twin": "0x01000000"}} #-}

// -----

// expected-error @+1 {{expected 'name: value' in the file's metadata}}
{-# dialect_resources #-}

// -----

// expected-error @+1 {{expected '{' in the file's metadata}}
{-# dialect_resources: 1 #-}

// -----

// expected-error @+1 {{expected ',' or '#-}' in the file's metadata}}
{-# dialect_resources: {} more: {} #-}
