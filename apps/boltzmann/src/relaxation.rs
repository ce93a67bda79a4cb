//! The coefficients of a collision.
//!
//! Populations are stored less their weights, and relax towards He and Luo's incompressible equilibrium. BGK is TRT with
//! equal rates. The force enters the odd part only.

use std::ops::{Add, Mul};

use maquette_simd::{Isa, Real};

use crate::layout::Layout;
use crate::stencil::{each, equilibrium};
use crate::{Collision, Setup};

/// How the viscosity varies. Each has its own copy of the kernel.
pub const UNIFORM: u8 = 0;
pub const SPONGE: u8 = 1;
pub const EDDY: u8 = 2;

/// A collision, ready for the kernel.
#[derive(Debug)]
pub struct Relaxation<T> {
    pub isa: Isa,
    pub viscosity: u8,
    /// They hold where the viscosity is uniform.
    pub uniform: Coefficients<T>,
    pub fluid: Fluid<T>,
    pub half_force: [T; 3],
    /// 18√2 times the square of Smagorinsky's constant.
    pub eddy: T,
    /// The relaxation times along x, in the order of a run, and along y and z. The longest holds.
    /// With sponges alone they are given as −1 / τ, which spares the kernel a division.
    pub times: [Vec<T>; 3],
}

/// What the coefficients depend on, besides the even rate.
#[derive(Debug)]
pub struct Fluid<T> {
    /// The odd rate is the first times the even rate, plus the second.
    odd_rate: [T; 2],
    inertia: T,
    /// The force's part in the first direction of each pair.
    pushes: [T; 9],
}

/// What each term counts for after the collision. Weights are a diagonal's: an axis has twice that, and rest 12 times.
#[derive(Clone, Copy, Debug)]
pub struct Coefficients<V> {
    /// Of the population at rest, in itself.
    pub rest: V,
    /// Of the sum of a pair.
    pub sum: V,
    /// Of the difference of a pair.
    pub difference: V,
    pub density: V,
    /// Of the speed squared.
    pub energy: V,
    /// Of the velocity along a direction, for an axis and for a diagonal.
    pub linear: [V; 2],
    /// Of its square, likewise.
    pub quadratic: [V; 2],
    /// The force's term for each pair.
    pub pushes: [V; 9],
}

impl<T: Real> Fluid<T> {
    /// For one cell or a vector of them.
    #[inline(always)]
    pub fn coefficients<V>(&self, even_rate: V) -> Coefficients<V>
    where
        V: Copy + Add<Output = V> + Add<T, Output = V> + Mul<T, Output = V>,
    {
        let odd_rate = even_rate * self.odd_rate[0] + self.odd_rate[1];
        let forced = odd_rate * T::of(-0.5) + T::of(1.0);
        let mut pushes = [forced; 9];
        each!(p in pairs pushes[p] = forced * self.pushes[p]);
        let inertial = even_rate * self.inertia;
        // Rounded like this, it and `difference` add up without error. Otherwise `f32` would gain or lose 10⁻⁸ of the momentum in
        // every step, which is not small beside the friction in a wide channel.
        let linear = odd_rate * T::of(3.0 / 36.0) + T::of(0.5) + T::of(-0.5);
        let even = even_rate * T::of(-0.5) + T::of(0.5);
        Coefficients {
            rest: even + even,
            sum: even,
            difference: linear * T::of(-6.0) + T::of(0.5),
            density: even_rate * T::of(1.0 / 36.0),
            energy: inertial * T::of(-1.5 / 36.0),
            linear: [linear + linear, linear],
            quadratic: [inertial * T::of(4.5 / 18.0), inertial * T::of(4.5 / 36.0)],
            pushes,
        }
    }
}

impl<T: Real> Relaxation<T> {
    pub fn new(setup: &Setup, layout: &Layout) -> Self {
        let block = layout.faces.block;
        let time = |axis: usize, place: usize| {
            let time = setup.relaxation_time(axis, block.start[axis] + place);
            T::of(if setup.smagorinsky > 0.0 { time } else { -1.0 / time })
        };
        let mut along_x = vec![time(0, 0); layout.vectors * layout.lanes];
        (0..block.size[0]).for_each(|x| along_x[x % layout.vectors * layout.lanes + x / layout.vectors] = time(0, x));
        let [along_y, along_z] = [1, 2].map(|axis| (0..block.size[axis]).map(|place| time(axis, place)).collect());
        Self { times: [along_x, along_y, along_z], ..Self::without_times(setup) }
    }

    pub fn without_times(setup: &Setup) -> Self {
        let odd_rate = match setup.collision {
            Collision::Bgk => [1.0, 0.0],
            Collision::Trt { magic } => [0.0, 1.0 / (0.5 + magic / (3.0 * setup.viscosity))],
        };
        let fluid = Fluid {
            odd_rate: odd_rate.map(T::of),
            inertia: setup.inertia.into(),
            pushes: std::array::from_fn(|pair| T::of(equilibrium(2 * pair + 1, setup.force)[0])),
        };
        let laminar = if setup.sponges.is_empty() { UNIFORM } else { SPONGE };
        Self {
            isa: setup.isa,
            viscosity: if setup.smagorinsky > 0.0 { EDDY } else { laminar },
            uniform: fluid.coefficients(T::of(1.0 / (0.5 + 3.0 * setup.viscosity))),
            fluid,
            half_force: setup.force.map(|part| T::of(part / 2.0)),
            eddy: T::of(18.0 * std::f64::consts::SQRT_2 * setup.smagorinsky.powi(2)),
            times: Default::default(),
        }
    }
}
