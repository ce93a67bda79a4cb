//! The bodies of a case.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use maquette_geometry::{
    Agglomerate, Bounds, Lattice, Mesh, Scan, Scene, Shape, Sphere, Voxels, Walls, read_spheres, scatter,
};
use serde::Deserialize;

use super::{FACE_NAMES, Name, Point};
use crate::host::in_cells;
use crate::quantity::{Length, Positive, length_unit, short};
use crate::scan::{Pores, threshold};

type Size = Positive<Length>;

/// A body's length is doubted below this many cells, and above this many domains.
const FEWEST_CELLS: f64 = 3.99;
const MOST_DOMAINS: f64 = 20.0;

#[derive(Debug, Deserialize)]
pub struct Body {
    name: Option<Name>,
    /// The fluid flows inside it.
    #[serde(default)]
    pub inside: bool,
    #[serde(flatten)]
    form: Form,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "shape", rename_all = "lowercase", deny_unknown_fields)]
enum Form {
    Box {
        from: Point,
        to: Point,
    },
    Sphere {
        #[serde(alias = "center")]
        centre: Point,
        diameter: Size,
    },
    Cylinder {
        from: Point,
        to: Point,
        diameter: Size,
    },
    Spheres {
        file: PathBuf,
        unit: Unit,
        #[serde(default)]
        shift: Point,
    },
    Agglomerate {
        count: usize,
        diameter: Size,
        #[serde(alias = "center")]
        centre: Point,
        dimension: Option<f64>,
        prefactor: Option<f64>,
        overlap: Option<f64>,
        seed: Option<u64>,
    },
    Scatter {
        from: Point,
        to: Point,
        count: usize,
        diameter: Size,
        gap: Option<Length>,
        #[serde(default)]
        seed: u64,
    },
    Stl {
        file: PathBuf,
        unit: Unit,
        #[serde(default)]
        rotate: [f64; 3],
        #[serde(default)]
        shift: Point,
        #[serde(default)]
        walls: WallKind,
    },
    Scan {
        file: PathBuf,
        voxel: Size,
        size: Option<[usize; 3]>,
        threshold: Option<u16>,
        #[serde(default)]
        pores: Pores,
        #[serde(default)]
        shift: Point,
    },
    Porous {
        from: Point,
        to: Point,
        grain: Size,
        porosity: f64,
        #[serde(default)]
        seed: u64,
    },
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Unit(f64);

impl TryFrom<String> for Unit {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        length_unit(&text).map(|unit| Self(unit.si()))
    }
}

/// What a surface stands for.
#[derive(Clone, Copy, Debug, Default, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum WallKind {
    #[default]
    Auto,
    Thin,
    Solid,
}

/// In metres, turned about x, then y, then z.
pub fn read_mesh(file: &Path, walls: WallKind, unit: f64, degrees: [f64; 3]) -> Result<Mesh> {
    ensure!(degrees.iter().all(|angle| angle.is_finite()), "an angle must be a number of degrees");
    let walls = match walls {
        WallKind::Auto => Walls::Auto,
        WallKind::Thin => Walls::Thin,
        WallKind::Solid => Walls::Solid,
    };
    let turns = degrees.into_iter().enumerate().filter(|&(_, angle)| angle != 0.0);
    Ok(turns.fold(Mesh::read(file, walls)?.scaled(unit), |mesh, (axis, angle)| mesh.rotated(axis, angle)))
}

/// A scene in metres, with the names of its bodies and what users should know of them.
#[derive(Default)]
pub struct Bodies {
    pub scene: Scene,
    /// Each body of the case, and which of the scene's are its parts.
    pub groups: Vec<(String, Range<usize>)>,
    pub notes: Vec<String>,
    /// Whether the fluid flows around any of them.
    pub has_obstacle: bool,
}

impl Bodies {
    /// `kind` is the name of their table, and `plane` is the z of a flat case's one layer of cells.
    pub fn new(bodies: &[Body], kind: &str, folder: &Path, lattice: &Lattice, plane: Option<f64>) -> Result<Self> {
        let (mut all, cell) = (Self::default(), lattice.spacing);
        for (number, body) in (1..).zip(bodies) {
            let name = body.name.clone().map_or_else(|| format!("{kind}{number}"), |name| name.0);
            let shapes = body.form.shapes(folder, cell, plane, &mut all.notes).with_context(|| name.clone())?;
            let is_taken = FACE_NAMES.as_flattened().contains(&&*name) || all.groups.iter().any(|own| own.0 == name);
            ensure!(!is_taken, "the name {name} is used twice, or is a face's");
            all.notes.extend(misfit(&shapes, lattice).map(|misfit| format!("{name} {misfit}")));
            all.groups.push((name, all.scene.bodies()..all.scene.bodies() + shapes.len()));
            for shape in shapes {
                let add = if body.inside { Scene::add_hollow } else { Scene::add };
                add(&mut all.scene, shape);
            }
            all.has_obstacle |= !body.inside;
        }
        Ok(all)
    }
}

/// What suggests a slip in a body's unit or place, or a grid too coarse for it.
fn misfit(shapes: &[Shape], lattice: &Lattice) -> Option<String> {
    let axes = || (0..3).filter(|&axis| lattice.size[axis] > 1);
    let parts = Vec::from_iter(shapes.iter().map(Shape::bounds));
    let longest = parts.iter().flat_map(|part| axes().map(|axis| part.size()[axis])).fold(0.0, f64::max);
    let (cells, domain) = (longest / lattice.spacing, lattice.size.map(|cells| cells as f64));
    let is_beyond = |part: &Bounds| {
        let [low, high] = [part.min, part.max].map(|corner| in_cells(lattice, corner));
        (0..3).any(|axis| !lattice.periodic[axis] && (high[axis] < 0.0 || low[axis] > domain[axis]))
    };
    if parts.iter().all(is_beyond) {
        Some("is outside the domain; check its unit and its place".into())
    } else if cells < FEWEST_CELLS {
        Some(format!(
            "is only {} cells across, so its force is rough; check its unit, or use smaller cells",
            short(cells)
        ))
    } else {
        let is_vast = domain.iter().all(|side| cells > MOST_DOMAINS * side);
        is_vast.then(|| format!("is {} long, and far larger than the domain; check its unit", Length::new(longest)))
    }
}

impl Form {
    fn shapes(&self, folder: &Path, cell: f64, plane: Option<f64>, notes: &mut Vec<String>) -> Result<Vec<Shape>> {
        // In a flat case, a shape without z reaches through the layer.
        let place = |point: &Point, side: f64| match (point.si(), point.has_z, plane) {
            (point, true, _) => Ok(point),
            ([x, y, _], false, Some(z)) => Ok([x, y, z + side * cell]),
            _ => bail!("a point has no z\nhelp: write three values, as domain.size has"),
        };
        let balls = |spheres: Vec<Sphere>, unit: f64, shift: [f64; 3]| -> Result<Vec<Shape>> {
            let centre = |sphere: &Sphere| [0, 1, 2].map(|axis| sphere.centre[axis] * unit + shift[axis]);
            spheres.iter().map(|sphere| Ok(Shape::sphere(centre(sphere), sphere.radius * unit)?)).collect()
        };
        let shape = match self {
            Self::Box { from, to } => Shape::cuboid(place(from, -2.0)?, place(to, 2.0)?)?,
            Self::Sphere { centre, diameter } => Shape::sphere(place(centre, 0.0)?, diameter.si() / 2.0)?,
            Self::Cylinder { from, to, diameter } => {
                Shape::cylinder(place(from, 0.0)?, place(to, 0.0)?, diameter.si() / 2.0)?
            }
            Self::Spheres { file, unit, shift } => return balls(read_spheres(folder.join(file))?, unit.0, shift.si()),
            Self::Agglomerate { count, diameter, centre, dimension, prefactor, overlap, seed } => {
                let mut agglomerate = Agglomerate::new(*count, diameter.si() / 2.0);
                agglomerate.dimension = dimension.unwrap_or(agglomerate.dimension);
                agglomerate.prefactor = prefactor.unwrap_or(agglomerate.prefactor);
                agglomerate.overlap = overlap.unwrap_or(agglomerate.overlap);
                agglomerate.seed = seed.unwrap_or(agglomerate.seed);
                return balls(agglomerate.grow()?, 1.0, place(centre, 0.0)?);
            }
            Self::Scatter { from, to, count, diameter, gap, seed } => {
                let (from, to, diameter) = (place(from, 0.0)?, place(to, 0.0)?, diameter.si());
                let [min, max] = [f64::min, f64::max].map(|pick| [0, 1, 2].map(|axis| pick(from[axis], to[axis])));
                let gap = gap.map_or(diameter, |gap| gap.0);
                return balls(scatter(Bounds { min, max }, *count, diameter / 2.0, gap, *seed)?, 1.0, [0.0; 3]);
            }
            Self::Stl { file, unit, rotate, shift, walls } => {
                let mesh = read_mesh(&folder.join(file), *walls, unit.0, *rotate)?.moved(shift.si());
                notes.extend(mesh.notes().iter().map(|note| format!("{}: {note}", file.display())));
                mesh.into()
            }
            Self::Scan { file, voxel, size, threshold: level, pores, shift } => {
                let path = folder.join(file);
                let scan = size.map_or_else(|| Scan::read(&path), |size| Scan::read_raw(&path, size))?;
                notes.extend(scan.notes().iter().map(|note| format!("{}: {note}", file.display())));
                Shape::voxels(threshold(&scan, *level, *pores).0, shift.si(), voxel.si())?
            }
            Self::Porous { from, to, grain, porosity, seed } => {
                let (from, to) = (place(from, -0.5)?, place(to, 0.5)?);
                let size = [0, 1, 2].map(|axis| ((to[axis] - from[axis]).abs() / cell).round() as usize);
                let voxels = Voxels::porous(size, grain.si() / cell / 2.0, *porosity, *seed)?;
                Shape::voxels(voxels, [0, 1, 2].map(|axis| from[axis].min(to[axis])), cell)?
            }
        };
        Ok(vec![shape])
    }
}
