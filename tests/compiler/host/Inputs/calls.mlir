#row = affine_map<(i) -> (i)>

func.func @same(%x: tensor<?x3xf32>) -> (tensor<?x3xf32>, tensor<?x3xf32>) {
  return %x, %x : tensor<?x3xf32>, tensor<?x3xf32>
}

func.func @add(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %x, %y : tensor<?xf32>
  return %sum : tensor<?xf32>
}

func.func @scalars(%flag: i1, %byte: i8, %half: f16, %real: f64, %size: index, %pair: complex<f32>,
                   %lanes: vector<2x3xi32>) -> (i1, i32, f16, f64, complex<f32>, vector<2x3xi32>) {
  %true = arith.constant true
  %not = arith.xori %flag, %true : i1
  %wide = arith.extsi %byte : i8 to i32
  %square = arith.mulf %half, %half : f16
  %count = arith.index_cast %size : index to i64
  %scale = arith.sitofp %count : i64 to f64
  %scaled = arith.mulf %real, %scale : f64
  %product = complex.mul %pair, %pair : complex<f32>
  %twice = arith.addi %lanes, %lanes : vector<2x3xi32>
  return %not, %wide, %square, %scaled, %product, %twice
      : i1, i32, f16, f64, complex<f32>, vector<2x3xi32>
}

func.func @lookup(%table: tensor<4xf32>, %at: tensor<?xindex>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %count = tensor.dim %at, %c0 : tensor<?xindex>
  %some = arith.cmpi ne, %count, %c0 : index
  cf.assert %some, "nothing \"to\" look up */"
  %found = tensor.generate %count {
  ^bb0(%i: index):
    %index = tensor.extract %at[%i] : tensor<?xindex>
    %natural = arith.cmpi sge, %index, %c0 : index
    cf.assert %natural, "too low"
    %inside = arith.cmpi slt, %index, %c4 : index
    cf.assert %inside, "too high"
    %value = tensor.extract %table[%index] : tensor<4xf32>
    tensor.yield %value : f32
  } : tensor<?xf32>
  return %found : tensor<?xf32>
}

// The values decide both a temporary's size and the result's.
func.func @positives(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %size = tensor.dim %x, %c0 : tensor<?xi32>
  %none = tensor.empty(%c0) : tensor<?xi32>
  %all = scf.for %i = %c0 to %size step %c1 iter_args(%kept = %none) -> tensor<?xi32> {
    %value = tensor.extract %x[%i] : tensor<?xi32>
    %positive = arith.cmpi sgt, %value, %zero : i32
    %next = scf.if %positive -> tensor<?xi32> {
      %one = tensor.from_elements %value : tensor<1xi32>
      %longer = tensor.concat dim(0) %kept, %one : (tensor<?xi32>, tensor<1xi32>) -> tensor<?xi32>
      scf.yield %longer : tensor<?xi32>
    } else {
      scf.yield %kept : tensor<?xi32>
    }
    scf.yield %next : tensor<?xi32>
  }
  return %all : tensor<?xi32>
}

// Its temporary has the square of the extent, and each tile a size of its own.
func.func @tiles(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %size = memref.dim %x, %c0 : memref<?xf32>
  scf.for %i = %c0 to %size step %c7 {
    %width = affine.min affine_map<(i)[n] -> (7, n - i)>(%i)[%size]
    %tile = memref.subview %x[%i] [%width] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    %rows = memref.alloca(%size, %size, %width) : memref<?x?x?xf32>
    linalg.broadcast ins(%tile : memref<?xf32, strided<[1], offset: ?>>) outs(%rows : memref<?x?x?xf32>) dimensions = [0, 1]
    linalg.reduce { arith.addf } ins(%rows : memref<?x?x?xf32>) outs(%tile : memref<?xf32, strided<[1], offset: ?>>) dimensions = [0, 1]
  }
  return
}

func.func @accumulate(%from: memref<8xi32>, %into: memref<8xi32>) {
  linalg.generic {indexing_maps = [#row, #row], iterator_types = ["parallel"]}
      ins(%from : memref<8xi32>) outs(%into : memref<8xi32>) {
  ^bb0(%in: i32, %out: i32):
    %sum = arith.addi %in, %out : i32
    linalg.yield %sum : i32
  }
  return
}

func.func @snapshot(%state: memref<4xi32>) -> tensor<4xi32> {
  %before = bufferization.to_tensor %state restrict : memref<4xi32> to tensor<4xi32>
  %nine = arith.constant 9 : i32
  linalg.fill ins(%nine : i32) outs(%state : memref<4xi32>)
  return %before : tensor<4xi32>
}

func.func @flags(%x: tensor<11xi1>) -> tensor<11xi1> {
  %c0 = arith.constant 0 : index
  %false = arith.constant false
  %ones = arith.constant dense<true> : vector<16xi1>
  %read = vector.transfer_read %x[%c0], %false : tensor<11xi1>, vector<16xi1>
  %not = arith.xori %read, %ones : vector<16xi1>
  %written = vector.transfer_write %not, %x[%c0] : vector<16xi1>, tensor<11xi1>
  return %written : tensor<11xi1>
}

func.func @narrow(%x: memref<?xf32>, %half: memref<?xf16>, %brain: memref<?xbf16>) {
  linalg.generic {indexing_maps = [#row, #row, #row], iterator_types = ["parallel"]}
      ins(%x : memref<?xf32>) outs(%half, %brain : memref<?xf16>, memref<?xbf16>) {
  ^bb0(%in: f32, %unused: f16, %unread: bf16):
    %h = arith.truncf %in : f32 to f16
    %b = arith.truncf %in : f32 to bf16
    %twice = arith.addf %b, %b : bf16
    linalg.yield %h, %twice : f16, bf16
  }
  return
}

func.func @cumulate(%x: memref<?x300xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c300 = arith.constant 300 : index
  %rows = memref.dim %x, %c0 : memref<?x300xi32>
  scf.parallel (%i) = (%c1) to (%rows) step (%c2) {
    scf.for %j = %c1 to %c300 step %c1 {
      %k = arith.subi %j, %c1 : index
      %before = memref.load %x[%i, %k] : memref<?x300xi32>
      %own = memref.load %x[%i, %j] : memref<?x300xi32>
      %sum = arith.addi %before, %own : i32
      memref.store %sum, %x[%i, %j] : memref<?x300xi32>
    }
  }
  return
}

func.func @copy_slices(%x: memref<4x6xi16>) {
  %rows = memref.subview %x[1, 0] [1, 6] [1, 1] : memref<4x6xi16> to memref<6xi16, strided<[1], offset: 6>>
  %last = memref.subview %x[3, 0] [1, 6] [1, 1] : memref<4x6xi16> to memref<6xi16, strided<[1], offset: 18>>
  memref.copy %rows, %last : memref<6xi16, strided<[1], offset: 6>> to memref<6xi16, strided<[1], offset: 18>>
  %odd = memref.subview %x[0, 1] [2, 3] [1, 2] : memref<4x6xi16> to memref<2x3xi16, strided<[6, 2], offset: 1>>
  %corner = memref.subview %x[2, 3] [2, 3] [1, 1] : memref<4x6xi16> to memref<2x3xi16, strided<[6, 1], offset: 15>>
  memref.copy %odd, %corner : memref<2x3xi16, strided<[6, 2], offset: 1>> to memref<2x3xi16, strided<[6, 1], offset: 15>>
  return
}
