// Adds each row of %x, scaled, to %sums, %rounds times. Any of the three may overlap.
func.func @sum_rows(%x: memref<?x4xf32>, %scale: memref<?xf32>, %sums: memref<?xf32>, %rounds: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = memref.dim %x, %c0 : memref<?x4xf32>
  scf.for %round = %c0 to %rounds step %c1 {
    scf.for %i = %c0 to %count step %c1 {
      %factor = vector.load %scale[%c0] : memref<?xf32>, vector<4xf32>
      %row = vector.load %x[%i, %c0] : memref<?x4xf32>, vector<4xf32>
      %sum = vector.load %sums[%c0] : memref<?xf32>, vector<4xf32>
      %next = vector.fma %row, %factor, %sum : vector<4xf32>
      vector.store %next, %sums[%c0] : memref<?xf32>, vector<4xf32>
    }
  }
  return
}

// Tensors overlap nothing, so every access leaves both loops.
func.func @fibonacci(%start: tensor<?xi32>, %steps: tensor<?xi32>, %outer: index, %inner: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %pad = arith.constant 0 : i32
  %end = scf.for %i = %c0 to %outer step %c1 iter_args(%first = %start) -> tensor<?xi32> {
    %last = scf.for %j = %c0 to %inner step %c1 iter_args(%pair = %first) -> tensor<?xi32> {
      %step = vector.transfer_read %steps[%c0], %pad {in_bounds = [true]} : tensor<?xi32>, vector<4xi32>
      %low = vector.transfer_read %pair[%c0], %pad {in_bounds = [true]} : tensor<?xi32>, vector<4xi32>
      %high = vector.transfer_read %pair[%c4], %pad {in_bounds = [true]} : tensor<?xi32>, vector<4xi32>
      %both = arith.addi %low, %high : vector<4xi32>
      %sum = arith.addi %both, %step : vector<4xi32>
      %half = vector.transfer_write %high, %pair[%c0] {in_bounds = [true]} : vector<4xi32>, tensor<?xi32>
      %next = vector.transfer_write %sum, %half[%c4] {in_bounds = [true]} : vector<4xi32>, tensor<?xi32>
      scf.yield %next : tensor<?xi32>
    }
    scf.yield %last : tensor<?xi32>
  }
  return %end : tensor<?xi32>
}
