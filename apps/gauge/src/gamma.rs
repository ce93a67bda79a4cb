//! Dirac's matrices, in DeGrand and Rossi's basis.

/// The first two rows of each γ_μ have one entry each: its column, and which power of i it is. The matrices are hermitian.
pub const GAMMAS: [[(usize, usize); 2]; 4] = [[(3, 1), (2, 1)], [(3, 2), (2, 0)], [(2, 1), (3, 3)], [(2, 0), (3, 0)]];
