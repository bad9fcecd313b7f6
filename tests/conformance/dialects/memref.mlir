func.func @views(%x: memref<?x12xf32>, %y: memref<3x2xf32>) {
  %part = memref.subview %x[1, 2] [2, 3] [2, 3] : memref<?x12xf32> to memref<2x3xf32, strided<[24, 3], offset: 14>>
  %turned = memref.transpose %part (i, j) -> (j, i) : memref<2x3xf32, strided<[24, 3], offset: 14>> to memref<3x2xf32, strided<[3, 24], offset: 14>>
  memref.copy %turned, %y : memref<3x2xf32, strided<[3, 24], offset: 14>> to memref<3x2xf32>
  %flat = memref.collapse_shape %y [[0, 1]] : memref<3x2xf32> into memref<6xf32>
  %wide = memref.expand_shape %flat [[0, 1]] output_shape [2, 3] : memref<6xf32> into memref<2x3xf32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %x : memref<?x12xf32> -> memref<f32>, index, index, index, index, index
  %other = memref.reinterpret_cast %base to offset: [%sizes#0], sizes: [2, 3], strides: [%strides#0, 1] : memref<f32> to memref<2x3xf32, strided<[?, 1], offset: ?>>
  memref.copy %wide, %other : memref<2x3xf32> to memref<2x3xf32, strided<[?, 1], offset: ?>>
  return
}

// -----

func.func @bytes(%x: memref<32xi8>, %y: memref<2x2xi32>) {
  %c8 = arith.constant 8 : index
  %words = memref.view %x[%c8][] : memref<32xi8> to memref<2x2xi32>
  %aligned = memref.assume_alignment %y, 4 : memref<2x2xi32>
  %far = memref.memory_space_cast %aligned : memref<2x2xi32> to memref<2x2xi32, 1>
  %near = memref.memory_space_cast %far : memref<2x2xi32, 1> to memref<2x2xi32>
  %a, %b = memref.distinct_objects %words, %near : memref<2x2xi32>, memref<2x2xi32>
  memref.copy %a, %b : memref<2x2xi32> to memref<2x2xi32>
  return
}

// -----

func.func @reshape(%x: memref<6xf32>, %y: memref<2x3xf32>) {
  %shape = memref.get_global @shape : memref<2xindex>
  %0 = memref.reshape %x(%shape) : (memref<6xf32>, memref<2xindex>) -> memref<?x?xf32>
  %1 = memref.cast %0 : memref<?x?xf32> to memref<2x3xf32>
  memref.copy %1, %y : memref<2x3xf32> to memref<2x3xf32>
  return
}
memref.global "private" constant @shape : memref<2xindex> = dense<[2, 3]>

// -----

func.func @grow(%x: memref<4xf32>, %y: memref<8xf32>) {
  %small = memref.alloc() {alignment = 128} : memref<4xf32>
  memref.copy %x, %small : memref<4xf32> to memref<4xf32>
  %large = memref.realloc %small : memref<4xf32> to memref<8xf32>
  %tail = memref.subview %large[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  memref.copy %x, %tail : memref<4xf32> to memref<4xf32, strided<[1], offset: 4>>
  memref.copy %large, %y : memref<8xf32> to memref<8xf32>
  memref.dealloc %large : memref<8xf32>
  return
}

// -----

func.func @clone(%x: memref<4xf32>, %y: memref<4xf32>) {
  %true = arith.constant true
  %copy = bufferization.clone %x : memref<4xf32> to memref<4xf32>
  memref.copy %y, %x : memref<4xf32> to memref<4xf32>
  memref.copy %copy, %y : memref<4xf32> to memref<4xf32>
  bufferization.dealloc (%copy : memref<4xf32>) if (%true)
  return
}

// -----

func.func @atomics(%x: memref<4xf32>, %n: memref<4xi32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %three = arith.constant 3 : i32
  %half = arith.constant 0.5 : f32
  %0 = memref.atomic_rmw addi %three, %n[%c1] : (i32, memref<4xi32>) -> i32
  %1 = memref.atomic_rmw maxs %0, %n[%c2] : (i32, memref<4xi32>) -> i32
  %2 = memref.atomic_rmw addf %half, %x[%c1] : (f32, memref<4xf32>) -> f32
  return
}

// -----

func.func @scope(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %first = memref.alloca_scope -> f32 {
    %spare = memref.alloca(%n) : memref<?xf32>
    %element = memref.load %x[%c1] : memref<?xf32>
    memref.store %element, %spare[%c1] : memref<?xf32>
    %again = memref.load %spare[%c1] : memref<?xf32>
    memref.alloca_scope.return %again : f32
  }
  memref.store %first, %x[%c0] : memref<?xf32>
  return
}

// -----

func.func @parallel(%x: memref<?x7xi32>, %total: memref<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %x, %c0 : memref<?x7xi32>
  %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %c7) step (%c1, %c1) init(%zero) -> i32 {
    %element = memref.load %x[%i, %j] : memref<?x7xi32>
    scf.reduce(%element : i32) {
    ^bb0(%a: i32, %b: i32):
      %both = arith.addi %a, %b : i32
      scf.reduce.return %both : i32
    }
  }
  memref.store %sum, %total[] : memref<i32>
  return
}

// -----

func.func @branches(%x: memref<2xi32>, %y: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  cf.br ^turn(%zero, %x, %y : i32, memref<2xi32>, memref<2xi32>)
^turn(%count: i32, %from: memref<2xi32>, %to: memref<2xi32>):
  %element = memref.load %from[%c0] : memref<2xi32>
  %sum = arith.addi %element, %count : i32
  memref.store %sum, %to[%c0] : memref<2xi32>
  %next = arith.addi %count, %one : i32
  cf.switch %count : i32, [
    default: ^turn(%next, %to, %from : i32, memref<2xi32>, memref<2xi32>),
    4: ^done,
    9: ^never
  ]
^never:
  %poison = ub.poison : i32
  memref.store %poison, %x[%c1] : memref<2xi32>
  ub.unreachable
^done:
  return
}
