//! Point propagators, and the pion's correlator and effective mass.

use maquette_gauge::{Complex64, Site, TIME, sites_of};
use maquette_grid::ExactSum;

use crate::{Convergence, Error, Solver, Spinor, Watch};

/// A propagator's columns: the spins and colours of its source, with colour fastest.
pub const COLUMNS: usize = 12;

/// Solves for one column of the propagator from a point, which [`Solver::solution`] then has. The propagator is the inverse
/// of 4 + m − H/2, which is 2κ M⁻¹. Collective.
pub fn propagate(solver: &mut Solver, origin: Site, column: usize, watch: Watch) -> Result<Convergence, Error> {
    let mut point = Spinor::default();
    point.as_flattened_mut()[column] = Complex64::from(2.0 * solver.setup().kappa);
    solver.solve(&|site| if site == origin { point } else { Spinor::default() }, watch)
}

/// What the last solution adds to the pion's correlator: its squared norm in each slice of time, from the origin's on.
/// Collective.
pub fn correlator_share(solver: &Solver, origin: Site) -> Vec<f64> {
    let lattice = solver.lattice();
    let (block, times) = (lattice.block(), lattice.size()[TIME]);
    let mut sums = vec![ExactSum::default(); times];
    let slices = lattice.workers().map(block.size[TIME], &|slice| {
        let mut layer = block;
        (layer.start[TIME], layer.size[TIME]) = (block.start[TIME] + slice, 1);
        let spinors = sites_of(layer).map(|site| solver.solution(site));
        ExactSum::from_iter(spinors.map(|spinor| spinor.as_flattened().iter().map(Complex64::norm_sqr).sum()))
    });
    for (time, sum) in (block.start[TIME]..).zip(slices) {
        sums[(time + times - origin[TIME]) % times] = sum;
    }
    lattice.world().sum(&sums)
}

/// The mass m for which cosh(m(T/2 − t)) falls from `time` to the next as the correlator does, once that is folded about
/// T/2. It is NaN if the correlator does not fall.
pub fn effective_mass(correlator: &[f64], time: usize) -> f64 {
    let times = correlator.len();
    let folded = |time: usize| correlator[time] + correlator[(times - time) % times];
    let (fall, distance) = ((folded(time) / folded(time + 1)).ln(), (times / 2 - time) as f64);
    if !(fall > 0.0 && fall.is_finite()) {
        return f64::NAN;
    }
    let log_cosh = |x: f64| x + (-2.0 * x).exp().ln_1p();
    // The fall is between m − ln 2 and m, and grows with m.
    let (mut low, mut high) = (fall, fall + std::f64::consts::LN_2);
    for _ in 0..60 {
        let mass = (low + high) / 2.0;
        if log_cosh(mass * distance) - log_cosh(mass * (distance - 1.0)) < fall { low = mass } else { high = mass }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_state_has_its_mass_at_every_time() {
        for mass in [0.05, 0.7, 4.0] {
            let correlator = Vec::from_iter((0..24).map(|time| 3.0 * f64::cosh(mass * f64::from(12 - time))));
            (0..12).for_each(|time| assert!((effective_mass(&correlator, time) - mass).abs() < 1e-10));
        }
        assert!(effective_mass(&[1.0, 2.0, 3.0, 2.0], 0).is_nan());
    }
}
