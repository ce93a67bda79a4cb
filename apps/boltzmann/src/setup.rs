//! What is to be solved, and how.

use std::fmt;
use std::sync::Arc;

use maquette_grid::{Decomposition, Split};
use maquette_simd::Isa;

use crate::layout::{LONGEST_ROW, Layout};
use crate::{Blocking, Error};

const MOST_CELLS: f64 = 1e14;
const MOST_THREADS: usize = 4096;
/// Thinner blocks are mostly border, and gain little from whole rows.
const THINNEST_PENCIL: usize = 8;

/// The type of the populations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Twice as fast, in half the memory.
    F32,
    /// Sixteen digits.
    F64,
}

/// How populations relax.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collision {
    /// All at the rate that the viscosity sets, eddy viscosity included.
    Bgk,
    /// The odd parts at a rate of their own.
    Trt {
        /// (τ⁺ − ½)(τ⁻ − ½), without eddy viscosity. While it is fixed, a creeping flow does not depend on the viscosity.
        magic: f64,
    },
}

/// The velocity at each point of a face.
#[derive(Clone)]
pub struct Profile(pub(crate) Arc<dyn Fn([f64; 3]) -> [f64; 3] + Send + Sync>);

impl fmt::Debug for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Profile")
    }
}

/// What happens at one of the six faces, half a cell beyond the outermost centres.
#[derive(Clone, Debug)]
pub enum Face {
    /// The opposite face follows. That must be periodic too.
    Periodic,
    /// No slip.
    Wall {
        /// Its velocity, in its own plane.
        velocity: [f64; 3],
    },
    /// Free slip, or a plane of symmetry.
    Slip,
    /// A plane past which the flow is the mirror image reversed: creeping flow crosses it squarely, at pressure 0.
    AntiMirror,
    /// A given velocity: see [`Face::inlet`].
    Inlet(Profile),
    /// A given pressure, which holds half a cell beyond the face.
    Outlet {
        /// One plus three times the pressure.
        density: f64,
        /// Whether sound and eddies may move the pressure for a while, so that sound leaves. Its mean is held still.
        absorbing: bool,
    },
    /// What enters is in equilibrium, at density 1. It absorbs sound.
    FarField {
        /// The velocity far away.
        velocity: [f64; 3],
    },
}

impl Face {
    /// A wall at rest.
    pub const WALL: Self = Self::Wall { velocity: [0.0; 3] };

    /// An inlet with this velocity at each point.
    pub fn inlet(profile: impl Fn([f64; 3]) -> [f64; 3] + Send + Sync + 'static) -> Self {
        Self::Inlet(Profile(Arc::new(profile)))
    }
}

/// A layer at a face in which the viscosity rises smoothly, to calm a wake. Without eddies, the odd parts ignore it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sponge {
    /// The axis that crosses the face.
    pub axis: usize,
    /// 0 for the low face, and 1 for the high one.
    pub side: usize,
    /// Its thickness.
    pub cells: usize,
    /// The viscosity at the face.
    pub viscosity: f64,
}

/// A flow to solve. The fields from `threads` on change its speed, and not one bit of its result.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The cells along each axis. Vectors run along x, which should not be the thin one.
    pub size: [usize; 3],
    /// The low and the high face of each axis.
    pub faces: [[Face; 2]; 3],
    /// The kinematic viscosity, (τ − ½) / 3.
    pub viscosity: f64,
    /// How populations relax.
    pub collision: Collision,
    /// Smagorinsky's constant, or 0 for no eddy viscosity.
    pub smagorinsky: f64,
    /// The force on each cell of fluid.
    pub force: [f64; 3],
    /// Without inertia the flow is Stokes's, however fast.
    pub inertia: bool,
    /// Layers of higher viscosity.
    pub sponges: Vec<Sponge>,
    /// The type of the populations.
    pub precision: Precision,
    /// The threads of each rank.
    pub threads: usize,
    /// How ranks share the lattice.
    pub split: Split<3>,
    /// How steps share a pass over memory, if not as the solver would choose.
    pub blocking: Option<Blocking>,
    /// The vector instructions.
    pub isa: Isa,
}

impl Setup {
    /// A periodic box, with TRT in `f64` on one thread.
    pub fn new(size: [usize; 3], viscosity: f64) -> Self {
        Self {
            size,
            faces: [const { [Face::Periodic, Face::Periodic] }; 3],
            viscosity,
            collision: Collision::Trt { magic: 3.0 / 16.0 },
            smagorinsky: 0.0,
            force: [0.0; 3],
            inertia: true,
            sponges: Vec::new(),
            precision: Precision::F64,
            threads: 1,
            split: Split::Auto,
            blocking: None,
            isa: Isa::best(),
        }
    }

    /// Which axes wrap around.
    pub fn periodic(&self) -> [bool; 3] {
        self.faces.each_ref().map(|[low, _]| matches!(low, Face::Periodic))
    }

    /// The bytes of the populations. A cut link takes 8 to 16 more, and running means take 80 a cell.
    pub fn memory(&self) -> u64 {
        match self.precision {
            Precision::F32 => (Layout::values::<f32>(self.size, self.isa) as u64).saturating_mul(4),
            Precision::F64 => (Layout::values::<f64>(self.size, self.isa) as u64).saturating_mul(8),
        }
    }

    /// How this many ranks share the lattice.
    ///
    /// Rows along x stay whole where the split allows it and the blocks are not too thin, since only then can a pass do
    /// several steps.
    pub fn decomposition(&self, ranks: usize) -> Result<Decomposition<3>, Error> {
        let [_, y, z] = self.size;
        let is_thick = |along: &[usize; 3]| (1..3).all(|a| along[a] == 1 || self.size[a] / along[a] >= THINNEST_PENCIL);
        let whole_rows = Decomposition::new([1, y, z], self.periodic(), ranks, self.split).map(|rows| rows.ranks());
        let split = match (self.split, whole_rows.ok().filter(is_thick)) {
            (Split::Auto | Split::Axes(..=2), Some(along)) => Split::Ranks(along),
            (split, _) => split,
        };
        Ok(Decomposition::new(self.size, self.periodic(), ranks, split)?)
    }

    /// The relaxation time of the even parts at this place along an axis.
    pub(crate) fn relaxation_time(&self, axis: usize, place: usize) -> f64 {
        let raised = self.sponges.iter().filter(|sponge| sponge.axis == axis).map(|sponge| {
            let distance = if sponge.side == 0 { place } else { self.size[axis].saturating_sub(place + 1) };
            let depth = sponge.cells.saturating_sub(distance) as f64 / sponge.cells.max(1) as f64;
            self.viscosity + (sponge.viscosity - self.viscosity) * depth * depth
        });
        0.5 + 3.0 * raised.fold(self.viscosity, f64::max)
    }

    /// Refuses what makes no sense, or is past a limit.
    pub fn check(&self) -> Result<(), Error> {
        let is_positive = |value: f64| value > 0.0 && value.is_finite();
        let is_periodic = |face: &Face| matches!(face, Face::Periodic);
        let is_sound = |sponge: &Sponge| sponge.axis < 3 && sponge.side < 2 && is_positive(sponge.viscosity);
        let cells: f64 = self.size.iter().map(|&cells| cells as f64).product();
        let demands = [
            (cells >= 1.0, "the lattice needs a cell along each axis".into()),
            (cells <= MOST_CELLS, format!("the lattice has more than {MOST_CELLS:e} cells: use larger cells")),
            (
                self.size[0] <= LONGEST_ROW,
                format!("the lattice has more than {LONGEST_ROW} cells along x: lay its length along y or z"),
            ),
            (is_positive(self.viscosity), "the viscosity must be positive".into()),
            (
                !matches!(self.collision, Collision::Trt { magic } if !is_positive(magic)),
                "TRT's magic parameter must be positive".into(),
            ),
            (self.smagorinsky == 0.0 || is_positive(self.smagorinsky), "Smagorinsky's constant is negative".into()),
            (self.inertia || self.smagorinsky == 0.0, "a flow without inertia has no eddies to model".into()),
            (self.force.iter().all(|part| part.is_finite()), "the force must be finite".into()),
            (
                self.faces.iter().all(|[low, high]| is_periodic(low) == is_periodic(high)),
                "a periodic face needs a periodic face opposite".into(),
            ),
            (self.sponges.iter().all(is_sound), "a sponge needs one of the six faces, and a positive viscosity".into()),
            ((1..=MOST_THREADS).contains(&self.threads), format!("use from 1 to {MOST_THREADS} threads")),
            (self.blocking.is_none_or(Blocking::is_sound), "a pass needs 1 to 64 steps, and rows in a strip".into()),
        ];
        demands.into_iter().find(|(is_met, _)| !is_met).map_or(Ok(()), |(_, problem)| Err(Error::Setup(problem)))
    }
}
