//! Solves Mx = b to a true residual.
//!
//! The iterations, which may be in a lower precision, only ever find a correction. Whenever their residual has fallen far
//! enough, the correction is added to the solution, and the true residual takes the place of theirs. They keep their
//! direction, so this costs few iterations: Sleijpen and van der Vorst's reliable updates.

use maquette_gauge::{Complex64, GaugeField, Lattice, Site};

use crate::algebra::Step;
use crate::krylov::Krylov;
use crate::{Error, Field, Goal, Hop, Measure, Operator, Parity, Precision, Setup, Spinor};

/// How far a residual in `f32` falls between updates.
const FALL: f64 = 1e-3;
/// A source is scaled so that its largest number is near 2 to this power. Squares in `f32` then neither overflow nor vanish.
const SCALED_BITS: i32 = 20;
/// The solver gives up after this many updates in a row that leave the true residual above half of its lowest.
const PATIENCE: usize = 4;
/// A residual that stays above this is more than rounding explains.
const SINGULAR: f64 = 1e-2;
/// The watcher is called after at most this many iterations.
const BATCH: usize = 16;

/// How far a solve has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Convergence {
    /// Each applies the even sites' operator twice.
    pub iterations: usize,
    /// ‖b − Mx‖ / ‖b‖. At the end it is worked out from x, and before that it is the iterations' estimate.
    pub residual: f64,
}

/// Is told how far a solve has come, and says whether to go on. It must say the same on all ranks.
pub type Watch<'a> = &'a mut dyn FnMut(Convergence) -> bool;

/// A solver for one gauge field at a time, with its last solution.
#[derive(Debug)]
pub struct Solver {
    goal: Goal,
    operator: Operator,
    /// The iterations' operator, if that is another.
    sloppy: Option<Operator>,
    krylov: Krylov,
    source: [Field; 2],
    solution: [Field; 2],
    residual: Field,
    /// The power of two that those three are in units of.
    unit: f64,
}

/// Why the iterations have paused.
#[derive(PartialEq)]
enum Pause {
    Reached,
    Breakdown,
    Batch,
}

fn scaled(spinor: Spinor, factor: f64) -> Spinor {
    spinor.map(|spin| spin.map(|value| value * factor))
}

impl Solver {
    /// Collective.
    pub fn new(gauge: &GaugeField, setup: &Setup, goal: Goal) -> Result<Self, Error> {
        let operator = Operator::new(gauge, setup)?;
        let sloppy = || Operator::new(gauge, &Setup { precision: Precision::F32, ..*setup });
        let sloppy = (goal.is_mixed && setup.precision != Precision::F32).then(sloppy).transpose()?;
        let krylov = Krylov::new(sloppy.as_ref().unwrap_or(&operator), goal.method)?;
        let both = || Ok::<_, Error>([operator.field(Parity::Even)?, operator.field(Parity::Odd)?]);
        let (source, solution, residual) = (both()?, both()?, operator.field(Parity::Even)?);
        Ok(Self { goal, operator, sloppy, krylov, source, solution, residual, unit: 1.0 })
    }

    /// About how much memory a solver takes, for each site of the lattice.
    pub fn site_bytes(precision: Precision, goal: &Goal) -> usize {
        let (own, iterated) = (5, Krylov::fields(goal.method));
        match goal.is_mixed && precision != Precision::F32 {
            true => Operator::site_bytes(precision, own) + Operator::site_bytes(Precision::F32, iterated),
            false => Operator::site_bytes(precision, own + iterated),
        }
    }

    /// Takes another gauge field on the same lattice. Collective.
    pub fn load(&mut self, gauge: &GaugeField) -> Result<(), Error> {
        self.sloppy.iter_mut().chain([&mut self.operator]).try_for_each(|operator| operator.load(gauge))
    }

    /// Its lattice.
    pub fn lattice(&self) -> &Lattice {
        self.operator.lattice()
    }

    /// Its operator's.
    pub fn setup(&self) -> &Setup {
        self.operator.setup()
    }

    /// The last solution, at one of this rank's sites.
    pub fn solution(&self, site: Site) -> Spinor {
        scaled(self.operator.spinor(&self.solution[Parity::of(site) as usize], site), self.unit)
    }

    /// Solves for a source, which is asked for this rank's sites. Collective.
    pub fn solve(&mut self, source: &(dyn Fn(Site) -> Spinor + Sync), watch: Watch) -> Result<Convergence, Error> {
        let Goal { method, tolerance, most_iterations, .. } = self.goal;
        let norm = self.begin(source)?;
        let mut state = Convergence { iterations: 0, residual: self.true_residual() / norm };
        let (mut lowest, mut fruitless, mut afresh) = (state.residual, 0, true);
        while state.residual.is_nan() || state.residual > tolerance {
            if state.iterations >= most_iterations || !state.residual.is_finite() {
                let Convergence { iterations, residual } = state;
                return Err(Error::Unconverged { method, residual, iterations, tolerance });
            } else if fruitless == PATIENCE && state.residual > SINGULAR {
                return Err(Error::Singular { residual: state.residual });
            } else if fruitless == PATIENCE {
                return Err(Error::Stalled { residual: state.residual, tolerance });
            }
            self.hand_over(afresh);
            let pause = self.iterate(&mut state, norm, watch)?;
            let estimate = state.residual;
            self.take_back();
            state.residual = self.true_residual() / norm;
            // An estimate that is far out has led to a direction that is no better.
            afresh = pause == Pause::Breakdown || state.residual > 2.0 * estimate;
            if state.residual < lowest / 2.0 {
                (lowest, fruitless) = (state.residual, 0);
            } else if pause == Pause::Reached {
                fruitless += 1;
            }
        }
        Ok(state)
    }

    /// Takes the source and clears the solution. Gives what residuals are relative to.
    fn begin(&mut self, source: &(dyn Fn(Site) -> Spinor + Sync)) -> Result<f64, Error> {
        let lattice = self.operator.lattice();
        let largest = |site| source(site).as_flattened().iter().map(Complex64::l1_norm).fold(0.0, f64::max);
        let largest = lattice.world().max(lattice.sites().map(largest).fold(f64::MIN_POSITIVE, f64::max));
        self.unit = 2.0_f64.powi((largest.log2() as i32).clamp(-1000, 1000) - SCALED_BITS);
        self.operator.fill(&mut self.solution[0], &|_| Spinor::default());
        let squares = self.source.each_mut().map(|field| {
            self.operator.fill(field, &|site| scaled(source(site), 1.0 / self.unit));
            self.operator.measure(field, Measure::Square).square
        });
        let norm = (squares[0] + squares[1]).sqrt();
        if norm.is_finite() { Ok(norm.max(f64::MIN_POSITIVE)) } else { Err(Error::Source) }
    }

    /// Works out the odd sites' solution, which leaves them no residual, and then the even sites' residual and its norm.
    fn true_residual(&mut self) -> f64 {
        let Self { operator, source, solution: [even, odd], residual, .. } = self;
        let kappa = operator.setup().kappa;
        operator.hop(odd, Hop { addend: Some(&source[1]), ..Hop::new(kappa, even) });
        operator.hop(residual, Hop { addend: Some(&source[0]), ..Hop::new(kappa, odd) });
        operator.combine(&[Step::add(residual, -1.0, even)], Measure::Square).square.sqrt()
    }

    fn hand_over(&mut self, afresh: bool) {
        let (outer, inner) = (&self.operator, self.sloppy.as_ref().unwrap_or(&self.operator));
        inner.fill(&mut self.krylov.residual, &|site| outer.spinor(&self.residual, site));
        self.krylov.resume(inner, afresh);
    }

    fn take_back(&mut self) {
        let inner = self.sloppy.as_ref().unwrap_or(&self.operator);
        self.operator.edit(&mut self.solution[0], true, &|site, mut spinor| {
            let correction = inner.spinor(&self.krylov.solution, site);
            for (value, &change) in spinor.as_flattened_mut().iter_mut().zip(correction.as_flattened()) {
                *value += change;
            }
            spinor
        });
    }

    /// Iterates until an update is due.
    fn iterate(&mut self, state: &mut Convergence, norm: f64, watch: Watch) -> Result<Pause, Error> {
        let (Goal { tolerance, most_iterations, .. }, krylov) = (self.goal, &mut self.krylov);
        let operator = self.sloppy.as_mut().unwrap_or(&mut self.operator);
        let fall = if operator.setup().precision == Precision::F32 { FALL } else { 0.0 };
        let aim = tolerance.max(fall * state.residual);
        loop {
            let pause = operator.busy(|operator| {
                for _ in 0..BATCH.min(most_iterations - state.iterations) {
                    state.iterations += 1;
                    let Some(square) = krylov.iterate(operator) else { return Pause::Breakdown };
                    state.residual = square.sqrt() / norm;
                    if state.residual <= aim {
                        return Pause::Reached;
                    }
                }
                Pause::Batch
            });
            if !watch(*state) {
                return Err(Error::Stopped);
            } else if pause != Pause::Batch || state.iterations == most_iterations {
                return Ok(pause);
            }
        }
    }
}
