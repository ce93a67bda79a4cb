//! Samples Wilson's action, by Cabibbo and Marinari's three SU(2) subgroups.
//!
//! The links along one axis from the sites of one parity share no plaquette, so they are updated together.

use maquette_simd::{Simd, SimdBase, SimdFloat};
use num_complex::Complex;

use crate::draw::{Try, insist};
use crate::field::Rim;
use crate::matrices::Column;
use crate::su3::{conjugate, dot, minus, plus, three, times};
use crate::sweep::{Batch, Lanes, Sums, Task, WIDEST, moved, sweep};
use crate::{GaugeField, Number, Random, Stream, Su3};

const SUBGROUPS: [(usize, usize); 3] = [(0, 1), (1, 2), (0, 2)];
/// Gives a direction to staples that cancel exactly, and changes no others.
const NUDGE: f64 = 1e-100;

/// A Markov chain for the weight exp(β/3 Σ Re Tr U), summed over plaquettes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeatBath {
    /// The coupling, 6/g². It must be finite, and not negative.
    pub beta: f64,
    /// The sweeps of over-relaxation after each of the heat bath.
    pub over_relaxations: u32,
    /// Of the random numbers.
    pub seed: u64,
}

impl HeatBath {
    /// One sweep of the heat bath, then the over-relaxations. Each `step` has its own random numbers. Collective.
    pub fn update(&self, field: &mut GaugeField, step: u64) {
        field.relax(Some(Heat { beta: self.beta, seed: self.seed, step }), self.over_relaxations);
    }
}

impl GaugeField {
    /// One sweep that moves each link far, and leaves the action as it is. Collective.
    pub fn over_relax(&mut self) {
        self.relax(None, 1);
    }

    fn relax(&mut self, heat: Option<Heat>, over_relaxations: u32) {
        let mut rim = Rim::new(&self.lattice, self.layout.sides(), true);
        for heat in heat.map(Some).into_iter().chain((0..over_relaxations).map(|_| None)) {
            for (axis, parity) in (0..4).flat_map(|axis| [(axis, 0), (axis, 1)]) {
                sweep(&self.lattice, Some(parity), &Update { links: Column::writing(&mut self.links), axis, heat });
                rim.exchange(&mut self.links, axis, Some(parity));
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Heat {
    beta: f64,
    seed: u64,
    step: u64,
}

/// The matrix with the rows (a, b) and (−b*, a*).
#[derive(Clone, Copy)]
struct Su2<T>(Complex<T>, Complex<T>);

impl<T: Number> Su2<T> {
    /// Twice the part of `link * staples` that the subgroup of these rows feels, as its adjoint.
    #[inline(always)]
    fn pull(link: &Su3<T>, staples: &Su3<T>, (i, j): (usize, usize)) -> Self {
        let [left, right] = [three!(k => staples.0[k][i]), three!(k => staples.0[k][j])];
        let a = plus(conjugate(dot(link.0[i], left)), dot(link.0[j], right));
        Self(a, minus(conjugate(dot(link.0[j], left)), dot(link.0[i], right)))
    }

    #[inline(always)]
    fn determinant(self) -> T {
        let Self(a, b) = self;
        (a.re * a.re + a.im * a.im) + (b.re * b.re + b.im * b.im)
    }

    #[inline(always)]
    fn times(self, Self(c, d): Self, factor: T) -> Self {
        let Self(a, b) = self;
        let [a, b] = [minus(times(a, c), times(b, conjugate(d))), plus(times(a, d), times(b, conjugate(c)))];
        Self(Complex::new(a.re * factor, a.im * factor), Complex::new(b.re * factor, b.im * factor))
    }

    #[inline(always)]
    fn rotate(self, link: &mut Su3<T>, (i, j): (usize, usize)) {
        let (Self(a, b), upper, lower) = (self, link.0[i], link.0[j]);
        link.0[i] = three!(k => plus(times(a, upper[k]), times(b, lower[k])));
        link.0[j] = three!(k => minus(times(conjugate(a), lower[k]), times(conjugate(b), upper[k])));
    }
}

impl Heat {
    #[inline(always)]
    fn random(&self, kind: usize, site: usize) -> Random {
        Random::new(self.seed, Stream(Stream::HEAT_BATH.0 + kind as u16), self.step, site)
    }

    /// For each site, a draw with the weight exp(β/3 `length` x₀). `kind` tells apart the twelve draws of a site.
    #[inline(always)]
    fn draw<S: Simd>(&self, simd: S, batch: &Batch, kind: usize, length: Lanes<S>) -> Su2<Lanes<S>> {
        let (lanes, alpha) = (Lanes::<S>::LEN, length * (self.beta / 3.0));
        let mut tries = [[0.0; WIDEST]; 5];
        for (lane, &site) in batch.numbers[..lanes].iter().enumerate() {
            let Try { excess, least, direction } = Try::new(&mut self.random(kind, site));
            [tries[0][lane], tries[1][lane]] = [excess, least];
            [tries[2][lane], tries[3][lane], tries[4][lane]] = direction;
        }
        let mut first = -(Lanes::<S>::from_slice(simd, &tries[0][..lanes]) / alpha) + 1.0;
        for lane in 0..lanes {
            if first[lane] < tries[1][lane] {
                first[lane] = insist(alpha[lane], &mut self.random(kind, batch.numbers[lane]).after(Try::DRAWS));
            }
        }
        let radius = (-(first * first) + 1.0).sqrt();
        let [x, y, z] = three!(k => Lanes::<S>::from_slice(simd, &tries[2 + k][..lanes]) * radius);
        Su2(Complex::new(first, z), Complex::new(y, x))
    }
}

struct Update<'a> {
    links: [Column<'a>; 4],
    axis: usize,
    /// None for over-relaxation.
    heat: Option<Heat>,
}

impl Update<'_> {
    /// The sum of the six paths that close a plaquette with the link.
    #[inline(always)]
    fn staples<S: Simd>(&self, simd: S, batch: &Batch) -> Su3<Lanes<S>> {
        let zero = Lanes::<S>::splat(simd, 0.0);
        let (along, ahead) = (self.links[self.axis], moved(batch.here, batch.up[self.axis]));
        let mut sum = Su3([[Complex::new(zero, zero); 3]; 3]);
        for other in (1..4).map(|turn| (self.axis + turn) % 4) {
            let (across, down) = (self.links[other], batch.down[other]);
            let (above, below) = (moved(batch.here, batch.up[other]), moved(batch.here, down));
            // SAFETY: the rim holds these neighbours, and each link has another axis or parity than those being written.
            unsafe {
                let corner = across.gather(simd, batch, batch.here) * along.gather(simd, batch, above);
                sum += across.gather(simd, batch, ahead) * corner.adjoint();
                let corner = along.gather(simd, batch, below) * across.gather(simd, batch, moved(ahead, down));
                sum += corner.adjoint() * across.gather(simd, batch, below);
            }
        }
        sum
    }
}

impl Task for Update<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, batch: &Batch, _: &mut Sums) {
        let (staples, one) = (self.staples(simd, batch), Lanes::<S>::splat(simd, 1.0));
        // SAFETY: these sites are this thread's, and no other site's staples hold their links.
        let mut link = unsafe { self.links[self.axis].gather(simd, batch, batch.here) };
        for (subgroup, rows) in SUBGROUPS.into_iter().enumerate() {
            let mut pull = Su2::pull(&link, &staples, rows);
            pull.0.re += NUDGE;
            let change = match &self.heat {
                Some(heat) => {
                    let length = pull.determinant().sqrt();
                    heat.draw(simd, batch, 3 * self.axis + subgroup, length).times(pull, one / length)
                }
                None => pull.times(pull, one / pull.determinant()),
            };
            change.rotate(&mut link, rows);
        }
        if self.heat.is_some() {
            link = link.unitarised_with(
                #[inline(always)]
                |square| one / square.sqrt(),
            );
        }
        // SAFETY: as above.
        unsafe { self.links[self.axis].scatter::<S>(batch.here, link) };
    }
}
