//! The collision of one vector of cells.

use maquette_simd::{Real, Simd, SimdBase, SimdFloat, Vector, load, store};

use crate::relaxation::{EDDY, Relaxation, UNIFORM};
use crate::stencil::each;

/// The sum and the difference of two opposite populations.
type Pair<V> = (V, V);

#[derive(Clone, Copy)]
pub struct Moments<V> {
    /// Less one.
    pub density: V,
    pub velocity: [V; 3],
    /// The squared norm of the momentum flux less its equilibrium, if the eddy viscosity needs it.
    stress: V,
}

/// A vector of cells, wherever it is stored. Whoever makes one vouches that its slots are this thread's.
pub trait Collide<T: Real, S: Simd, const VISCOSITY: u8> {
    fn simd(&self) -> S;

    fn relaxation(&self) -> &Relaxation<T>;

    /// Where the populations are that arrive in a direction.
    fn slot(&self, d: usize) -> *mut T;

    #[inline(always)]
    fn get(&self, d: usize) -> Vector<T, S> {
        // SAFETY: see the trait.
        unsafe { load(self.simd(), self.slot(d)) }
    }

    #[inline(always)]
    fn set(&self, d: usize, vector: Vector<T, S>) {
        // SAFETY: see the trait.
        unsafe { store::<T, S>(vector, self.slot(d)) }
    }

    #[inline(always)]
    fn splat(&self, value: T) -> Vector<T, S> {
        Vector::<T, S>::splat(self.simd(), value)
    }

    #[inline(always)]
    fn pair(&self, p: usize) -> Pair<Vector<T, S>> {
        let (forth, back) = (self.get(2 * p + 1), self.get(2 * p + 2));
        (forth + back, forth - back)
    }

    #[inline(always)]
    fn pairs(&self) -> [Pair<Vector<T, S>>; 9] {
        let mut pairs = [(self.get(0), self.get(0)); 9];
        each!(p in pairs pairs[p] = self.pair(p));
        pairs
    }

    #[inline(always)]
    fn moments(&self, pairs: &[Pair<Vector<T, S>>; 9]) -> Moments<Vector<T, S>> {
        let relaxation = self.relaxation();
        let (mut sum, mut odd) = ([pairs[0].0; 9], [pairs[0].1; 9]);
        each!(p in pairs (sum[p], odd[p]) = pairs[p]);
        let [xy, xz, yz] = [sum[3] + sum[4], sum[5] + sum[6], sum[7] + sum[8]];
        let density = (self.get(0) + sum[0]) + (sum[1] + sum[2]) + (xy + xz + yz);
        let velocity = [
            (odd[0] + relaxation.half_force[0]) + (odd[3] + odd[4]) + (odd[5] + odd[6]),
            (odd[1] + relaxation.half_force[1]) + (odd[3] - odd[4]) + (odd[7] + odd[8]),
            (odd[2] + relaxation.half_force[2]) + (odd[5] - odd[6]) + (odd[7] - odd[8]),
        ];
        let normal = [sum[0] + xy + xz, sum[1] + xy + yz, sum[2] + xz + yz];
        let shear = [sum[3] - sum[4], sum[5] - sum[6], sum[7] - sum[8]];
        let stress = if VISCOSITY == EDDY { Self::stress(normal, shear, density, velocity) } else { density };
        Moments { density, velocity, stress }
    }

    /// The rate of the even parts, from their laminar relaxation time.
    #[inline(always)]
    fn eddy_rate(&self, time: Vector<T, S>, moments: Moments<Vector<T, S>>) -> Vector<T, S> {
        self.splat(T::of(2.0)) / (time + moments.stress.sqrt().mul_add(self.relaxation().eddy, time * time).sqrt())
    }

    /// Replaces each population by the opposite one after the collision.
    #[inline(always)]
    fn collide(&self, moments: Moments<Vector<T, S>>, rate: Vector<T, S>, pairs: Option<&[Pair<Vector<T, S>>; 9]>) {
        let Moments { density, velocity: u, .. } = moments;
        let local = self.relaxation().fluid.coefficients(rate);
        // Uniform coefficients are read where they are used, since there are too few registers to keep them.
        // A sponge leaves those of the odd parts uniform.
        macro_rules! of {
            (odd $($name:tt)*) => { of!(@ VISCOSITY != EDDY, $($name)*) };
            (even $($name:tt)*) => { of!(@ VISCOSITY == UNIFORM, $($name)*) };
            (@ $is_uniform:expr, $($name:tt)*) => {
                if $is_uniform { self.splat(self.relaxation().uniform.$($name)*) } else { local.$($name)* }
            };
        }
        let (of_even, of_odd) = (of!(even sum), of!(odd difference));
        let base = (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]).mul_add(of!(even energy), density * of!(even density));
        let speeds = [u[0], u[1], u[2], u[0] + u[1], u[0] - u[1], u[0] + u[2], u[0] - u[2], u[1] + u[2], u[1] - u[2]];
        let (mut linear, mut quadratic, mut common) = (of!(odd linear[1]), of!(even quadratic[1]), base);
        // The diagonals can start soonest.
        each!(p in [3 4 5 6 7 8 0 1 2] {
            if p == 0 {
                (linear, quadratic, common) = (of!(odd linear[0]), of!(even quadratic[0]), base + base);
            }
            let (sum, odd) = if let Some(pairs) = pairs { pairs[p] } else { self.pair(p) };
            let even = (speeds[p] * speeds[p]).mul_add(quadratic, sum.mul_add(of_even, common));
            let odd = speeds[p].mul_add(linear, odd.mul_add(of_odd, of!(odd pushes[p])));
            self.set(2 * p + 1, even - odd);
            self.set(2 * p + 2, even + odd)
        });
        self.set(0, base.mul_add(T::of(12.0), self.get(0) * of!(even rest)));
    }

    /// [`Moments::stress`], from the flux's diagonal and its xy, xz and yz parts.
    #[inline(always)]
    fn stress(
        mut normal: [Vector<T, S>; 3],
        mut shear: [Vector<T, S>; 3],
        density: Vector<T, S>,
        u: [Vector<T, S>; 3],
    ) -> Vector<T, S> {
        let pressure = density * T::of(1.0 / 3.0);
        each!(a in axes normal[a] = u[a].mul_sub(u[a], normal[a] - pressure));
        each!(a in axes shear[a] = u[[0, 0, 1][a]].mul_sub(u[[1, 2, 2][a]], shear[a]));
        let normal = normal[0].mul_add(normal[0], normal[1].mul_add(normal[1], normal[2] * normal[2]));
        let shear = shear[0].mul_add(shear[0], shear[1].mul_add(shear[1], shear[2] * shear[2]));
        shear.mul_add(T::of(2.0), normal)
    }
}
