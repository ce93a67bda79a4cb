//! What a user chooses of an operator and of a solver.

use std::fmt;

use maquette_simd::Isa;

/// The type of an operator's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Precision {
    F32,
    F64,
}

/// Evaluates an expression with a name for a precision's type.
macro_rules! with_real {
    ($precision:expr, $real:ident => $value:expr) => {
        match $precision {
            $crate::Precision::F32 => {
                type $real = f32;
                $value
            }
            $crate::Precision::F64 => {
                type $real = f64;
                $value
            }
        }
    };
}
pub(crate) use with_real;

impl Precision {
    /// The size of one real number.
    pub fn bytes(self) -> usize {
        with_real!(self, T => size_of::<T>())
    }
}

/// An operator.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// The hopping parameter, 1 / (2m + 8).
    pub kappa: f64,
    /// Whether quarks change sign around the axis of time. They are periodic in space.
    pub is_antiperiodic: bool,
    /// That of the links and the fields.
    pub precision: Precision,
    /// Whether the sites that need no halo are computed while it travels.
    pub overlaps: bool,
    /// The widest instruction set to use.
    pub isa: Isa,
}

impl Setup {
    /// Antiperiodic in time, in `f64`, and as fast as can be.
    pub fn new(kappa: f64) -> Self {
        Self { kappa, is_antiperiodic: true, precision: Precision::F64, overlaps: true, isa: Isa::best() }
    }
}

/// A Krylov method, for the even sites' system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Conjugate gradients on the normal equations. It converges for any κ.
    Cg,
    /// Van der Vorst's. It is quicker, but fails near the critical κ.
    BiCgStab,
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Cg => "CG",
            Self::BiCgStab => "BiCGStab",
        })
    }
}

/// How to solve, and how well.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// The method.
    pub method: Method,
    /// Whether to iterate in `f32`, whatever the precision of the solution and of its true residual.
    pub is_mixed: bool,
    /// The largest ‖b − Mx‖ / ‖b‖.
    pub tolerance: f64,
    /// The most iterations of one solve.
    pub most_iterations: usize,
}
