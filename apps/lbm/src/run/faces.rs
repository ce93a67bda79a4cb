//! A case's faces on its lattice.

use std::array::from_fn;

use anyhow::{Result, ensure};
use maquette_boltzmann::{self as boltzmann, Setup, Sponge};
use maquette_geometry::Lattice;

use super::plan::in_metres;
use super::start::fastest;
use crate::case::{FACE_NAMES, Face, Inflow, Profile};
use crate::scales::Scales;

/// Before an outlet, the viscosity rises until a cell's Reynolds number is down to this.
const OUTLET_CELL_REYNOLDS: f64 = 2.0;

#[derive(Clone)]
pub struct Borders {
    faces: [[Face; 2]; 3],
    lattice: Lattice,
}

impl Borders {
    /// Marks the lattice's periodic axes.
    pub fn new(faces: [[Face; 2]; 3], lattice: &mut Lattice) -> Result<Self> {
        lattice.periodic = faces.each_ref().map(|pair| matches!(pair[0], Face::Periodic));
        let borders = Self { faces, lattice: *lattice };
        let count = |wanted: fn(&Face) -> bool| borders.each().filter(|(.., face)| wanted(face)).count();
        ensure!(
            count(|face| matches!(face, Face::Inlet(_))) != 1 || count(|face| matches!(face, Face::Outlet(_))) > 0,
            "the fluid that the inlet brings cannot leave\nhelp: make a face an \"outlet\""
        );
        Ok(borders)
    }

    /// Each face, after its axis and its side.
    fn each(&self) -> impl Iterator<Item = (usize, usize, &Face)> {
        self.faces.as_flattened().iter().enumerate().map(|(index, face)| (index / 2, index % 2, face))
    }

    pub fn has_inlet(&self) -> bool {
        self.each().any(|(.., face)| matches!(face, Face::Inlet(_)))
    }

    /// Whether nothing moves or flows at any face.
    pub fn is_still(&self) -> bool {
        self.each().all(|(.., face)| match face {
            Face::Wall(velocity) => velocity.si() == [0.0; 3],
            _ => !matches!(face, Face::Inlet(_) | Face::Outlet(_)),
        })
    }

    pub fn vents(&self) -> [[bool; 2]; 3] {
        self.faces.each_ref().map(|pair| pair.each_ref().map(|face| matches!(face, Face::Vent)))
    }

    pub fn has_parabola(&self) -> bool {
        self.each().any(|(.., face)| matches!(face, Face::Inlet(Inflow::Normal(_, Profile::Parabolic))))
    }

    /// The name, axis and side of each wall.
    pub fn walls(&self) -> impl Iterator<Item = (&'static str, usize, usize)> {
        let walls = self.each().filter(|(.., face)| matches!(face, Face::Wall(_)));
        walls.map(|(axis, side, _)| (FACE_NAMES[axis][side], axis, side))
    }

    /// In m/s, at a point of the face that is given in cells.
    fn velocity(&self, axis: usize, side: usize, point: [f64; 3]) -> [f64; 3] {
        match &self.faces[axis][side] {
            Face::Wall(velocity) => velocity.si(),
            Face::Inlet(Inflow::Formulas(formulas)) => {
                formulas.parts.each_ref().map(|formula| formula.at(in_metres(&self.lattice, point)))
            }
            Face::Inlet(Inflow::Normal(speed, profile)) => {
                let across = (0..3).filter(|&other| other != axis && *profile == Profile::Parabolic);
                let shape: f64 = across.map(|other| self.parabola(other, point[other])).product();
                from_fn(|each| if each == axis { speed.0 * shape * [1.0, -1.0][side] } else { 0.0 })
            }
            _ => [0.0; 3],
        }
    }

    /// It is zero at the walls of an axis, level at its other faces, and one on average.
    fn parabola(&self, axis: usize, place: f64) -> f64 {
        let share = place / self.lattice.size[axis] as f64;
        match self.faces[axis].each_ref().map(|face| matches!(face, Face::Wall(_))) {
            [true, true] => 6.0 * share * (1.0 - share),
            [true, false] => 1.5 * share * (2.0 - share),
            [false, true] => 1.5 * (1.0 - share * share),
            [false, false] => 1.0,
        }
    }

    /// The highest speed of any wall or inlet.
    pub fn top_speed(&self) -> Result<f64> {
        self.each().try_fold(0.0, |top: f64, (axis, side, _)| {
            let on_face = |mut point: [f64; 3]| {
                point[axis] = (side * self.lattice.size[axis]) as f64;
                self.velocity(axis, side, point)
            };
            Ok(top.max(fastest(&self.lattice, FACE_NAMES[axis][side], on_face)?))
        })
    }

    fn pressures(&self) -> impl Iterator<Item = f64> {
        self.each().filter_map(|(.., face)| if let Face::Outlet(pressure) = face { Some(pressure.0) } else { None })
    }

    /// The pressure that the lattice's density 1 stands for.
    pub fn base_pressure(&self) -> f64 {
        self.pressures().reduce(f64::min).unwrap_or(0.0)
    }

    /// The largest difference between outlets' pressures, over the longest side.
    pub fn gradient(&self) -> f64 {
        let longest = self.lattice.size.into_iter().max().unwrap_or(1) as f64 * self.lattice.spacing;
        self.pressures().map(|pressure| pressure - self.base_pressure()).fold(0.0, f64::max) / longest
    }

    /// `speed` is the reference speed, in lattice units.
    pub fn apply(&self, setup: &mut Setup, scales: Scales, speed: f64) {
        let in_lattice = move |velocity: [f64; 3]| velocity.map(|part| part / scales.speed());
        for (axis, side, face) in self.each() {
            setup.faces[axis][side] = match face {
                Face::Periodic => boltzmann::Face::Periodic,
                Face::Slip => boltzmann::Face::Slip,
                Face::Vent => boltzmann::Face::WALL,
                Face::Wall(velocity) => boltzmann::Face::Wall { velocity: in_lattice(velocity.si()) },
                Face::Inlet(_) => {
                    let borders = self.clone();
                    boltzmann::Face::inlet(move |point| in_lattice(borders.velocity(axis, side, point)))
                }
                Face::Outlet(pressure) => {
                    let density = scales.density_at(pressure.0 - self.base_pressure());
                    let viscosity = speed / OUTLET_CELL_REYNOLDS;
                    // A flow that pressures drive would be slowed by the sponge.
                    if self.has_inlet() && viscosity > setup.viscosity {
                        setup.sponges.push(Sponge { axis, side, cells: setup.size[axis].div_ceil(16), viscosity });
                    }
                    boltzmann::Face::Outlet { density, absorbing: self.has_inlet() }
                }
            };
        }
    }
}
