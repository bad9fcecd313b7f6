// Reads four digits of a seven-segment display: a linear layer and a softmax.
// In: how brightly each segment is lit, from 0 to 1. Out: the probability of each digit.
func.func @forward(%segments: tensor<4x7xf32>) -> tensor<4x10xf32> {
  %weights = arith.constant dense<[
    [ 4.0, -4.0,  4.0,  4.0, -4.0,  4.0,  4.0,  4.0,  4.0,  4.0],
    [ 4.0,  4.0,  4.0,  4.0,  4.0, -4.0, -4.0,  4.0,  4.0,  4.0],
    [ 4.0,  4.0, -4.0,  4.0,  4.0,  4.0,  4.0,  4.0,  4.0,  4.0],
    [ 4.0, -4.0,  4.0,  4.0, -4.0,  4.0,  4.0, -4.0,  4.0,  4.0],
    [ 4.0, -4.0,  4.0, -4.0, -4.0, -4.0,  4.0, -4.0,  4.0, -4.0],
    [ 4.0, -4.0, -4.0, -4.0,  4.0,  4.0,  4.0, -4.0,  4.0,  4.0],
    [-4.0, -4.0,  4.0,  4.0,  4.0,  4.0,  4.0, -4.0,  4.0,  4.0]]> : tensor<7x10xf32>
  %bias = arith.constant dense<
    [-24.0, -8.0, -20.0, -20.0, -16.0, -20.0, -24.0, -12.0, -28.0, -24.0]> : tensor<10xf32>
  %empty = tensor.empty() : tensor<4x10xf32>
  %start = linalg.broadcast ins(%bias : tensor<10xf32>) outs(%empty : tensor<4x10xf32>) dimensions = [0]
  %scores = linalg.matmul ins(%segments, %weights : tensor<4x7xf32>, tensor<7x10xf32>)
                          outs(%start : tensor<4x10xf32>) -> tensor<4x10xf32>
  %odds = linalg.softmax dimension(1) ins(%scores : tensor<4x10xf32>)
                         outs(%empty : tensor<4x10xf32>) -> tensor<4x10xf32>
  return %odds : tensor<4x10xf32>
}
