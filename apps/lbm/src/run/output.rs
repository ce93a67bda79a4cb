//! The files that show a flow at one time: VTK, pictures, lines and profiles.

use std::array::from_fn;
use std::path::Path;

use anyhow::{Result, ensure};
use maquette_fields::{Colours, Slice, Table, animate, vtk};
use maquette_geometry::Lattice;
use maquette_grid::World;

use super::plan::in_metres;
use super::shape;
use super::view::{DISSOLVED, FILL, PRESSURE, Values, View, plane_mean};
use crate::case::{Axis, Case, Line, Picture, Shown};
use crate::console::on_root;
use crate::host::in_cells;
use crate::quantity::short;
use crate::space::norm;

/// The layer of cells that holds a coordinate.
pub fn layer(lattice: &Lattice, axis: Axis, metres: f64) -> usize {
    (in_cells(lattice, [metres; 3])[axis.index()] as usize).min(lattice.size[axis.index()] - 1)
}

/// Refuses a probe, section, line or picture that is outside the domain, and two of a kind with one name.
pub fn check(case: &Case, lattice: &Lattice) -> Result<()> {
    let points = case.probes.iter().map(|probe| (&probe.name, probe.at));
    let points = points.chain(case.lines.iter().flat_map(|line| [(&line.name, line.from), (&line.name, line.to)]));
    let places = points.flat_map(|(name, point)| Axis::ALL.map(|axis| (&*name.0, axis, point.si()[axis.index()])));
    let sections = case.sections.iter().map(|section| (&*section.name.0, section.across, section.at.0));
    let pictures = case.pictures.iter().filter_map(|picture| Some(("a picture", picture.across, picture.at?.0)));
    for (name, axis, place) in places.chain(sections).chain(pictures) {
        let [low, high] = [[0; 3], lattice.size].map(|cell| in_metres(lattice, cell.map(|i| i as f64))[axis.index()]);
        let slack = lattice.spacing / 2.0;
        let [shown, from, to] = [place, low, high].map(short);
        let is_inside = (low - slack..=high + slack).contains(&place);
        ensure!(
            is_inside,
            "{name} is at {} = {shown} m, outside the domain, which is from {from} to {to} m",
            axis.name()
        );
    }
    let needs_surface =
        |picture: &Picture| matches!(picture.show, Shown::Fill | Shown::Dissolved | Shown::Liquid | Shown::Surface);
    ensure!(
        case.has_surface() || !case.pictures.iter().any(needs_surface),
        "a picture shows what only a free surface has\nhelp: add a [[liquid]] or a [[gas]], or show the speed"
    );
    let probes = case.probes.iter().map(|probe| &probe.name).chain(case.sections.iter().map(|section| &section.name));
    for names in [Vec::from_iter(probes), case.lines.iter().map(|line| &line.name).collect()] {
        let mut seen = std::collections::HashSet::new();
        names.into_iter().try_for_each(|name| {
            ensure!(seen.insert(&name.0), "the name {} is used twice", name.0);
            Ok(())
        })?;
    }
    Ok(())
}

fn pictures(case: &Case) -> Vec<Picture> {
    let show = if case.has_surface() { Shown::Liquid } else { Shown::Speed };
    if case.pictures.is_empty() { vec![Picture { show, ..Picture::default() }] } else { case.pictures.clone() }
}

/// Joins those frames of each picture that are there.
pub fn animations(case: &Case, folder: &Path, suffixes: &[String]) -> Result<()> {
    for number in 1..=pictures(case).len() {
        let path = |suffix: &str| folder.join(format!("picture{number}{suffix}.png"));
        let frames = Vec::from_iter(suffixes.iter().map(|suffix| path(suffix)).filter(|frame| frame.exists()));
        if frames.len() > 1 {
            animate(path("-animation"), &frames)?;
        }
    }
    Ok(())
}

/// Writes every file of a view, with `suffix` ending its name. Collective.
pub fn write(world: &World, case: &Case, view: View, folder: &Path, suffix: &str) -> Result<()> {
    let path = |stem: &str, extension: &str| folder.join(format!("{stem}{suffix}.{extension}"));
    if case.output.vtk != Some(false) {
        volume(world, view, &path("fields", "vti"))?;
    }
    if let Some(solver) = view.solver.free().filter(|_| case.output.mesh.unwrap_or(!view.plan.is_flat)) {
        shape::mesh(world, solver, view.plan, &path("liquid", "stl"))?;
    }
    for (number, wanted) in (1..).zip(pictures(case)) {
        let path = path(&format!("picture{number}"), "png");
        match view.solver.free().filter(|_| matches!(wanted.show, Shown::Liquid | Shown::Surface) && !view.plan.is_flat)
        {
            Some(solver) => shape::picture(world, solver, case, view.plan, wanted, &path)?,
            None => picture(world, view, wanted, &path)?,
        }
    }
    let lines = case.lines.iter().map(|wanted| (format!("line-{}", wanted.name.0), line(view, wanted)));
    for (stem, table) in lines.chain(case.output.profile.map(|axis| ("profile".into(), profile(view, axis)))) {
        on_root(world, || Ok(table.write(path(&stem, "csv"))?))?;
    }
    Ok(())
}

fn volume(world: &World, view: View, path: &Path) -> Result<()> {
    // ParaView orders a symmetric tensor xx, yy, zz, xy, yz, xz.
    let (mut arrays, mut sources) =
        (vec![("velocity", 3), ("pressure", 1), ("solid", 1)], vec![&[0, 1, 2][..], &[PRESSURE], &[]]);
    if view.is_mean {
        arrays.push(("reynolds_stress", 6));
        sources.push(&[4, 5, 6, 7, 9, 8]);
    } else if view.solver.free().is_some() {
        arrays.extend([("fill", 1), ("dissolved", 1)]);
        sources.extend([&[FILL][..], &[DISSOLVED]]);
    }
    let Lattice { size, corner, spacing, .. } = view.plan.lattice;
    let image = vtk::Image { size, corner, spacing, arrays: &arrays };
    Ok(image.write(world, view.solver.decomposition(), path, |array, first, row| {
        for (slots, cell) in row.chunks_mut(arrays[array].1).zip(view.row(first)) {
            slots[0] = f32::from(cell.is_none());
            for (slot, &column) in slots.iter_mut().zip(sources[array]) {
                *slot = cell.map_or(0.0, |values| values[column] as f32);
            }
        }
    })?)
}

fn picture(world: &World, view: View, Picture { show, across, at }: Picture, path: &Path) -> Result<()> {
    let (lattice, axes) = (&view.plan.lattice, across.others());
    let layer = at.map_or(lattice.size[across.index()] / 2, |at| layer(lattice, across, at.0));
    let (plane, size) = (view.plane(across.index(), layer), axes.map(|axis| lattice.size[axis]));
    let value = |index: usize, values: &Values| match show {
        Shown::Fill | Shown::Liquid | Shown::Surface => values[FILL],
        Shown::Pressure => values[PRESSURE],
        _ if values[FILL] < 0.5 => f64::NEG_INFINITY,
        Shown::Dissolved => values[DISSOLVED],
        Shown::Speed => norm([values[0], values[1], values[2]]),
        Shown::Ux => values[0],
        Shown::Uy => values[1],
        Shown::Uz => values[2],
        Shown::Vorticity => {
            let curl = slope(&plane, size, index, 0, axes[1]) - slope(&plane, size, index, 1, axes[0]);
            curl / lattice.spacing * if across == Axis::Y { -1.0 } else { 1.0 }
        }
    };
    let (name, colours) = match show {
        Shown::Fill | Shown::Liquid | Shown::Surface => ("share of liquid", Colours::Sequential),
        Shown::Dissolved => ("dissolved gas", Colours::Sequential),
        Shown::Speed => ("speed (m/s)", Colours::Sequential),
        Shown::Pressure => ("pressure (Pa)", Colours::Sequential),
        Shown::Vorticity => ("vorticity (1/s)", Colours::Diverging),
        Shown::Ux => ("ux (m/s)", Colours::Diverging),
        Shown::Uy => ("uy (m/s)", Colours::Diverging),
        Shown::Uz => ("uz (m/s)", Colours::Diverging),
    };
    let time = short(view.solver.steps() as f64 * view.plan.scales.step);
    let title = if view.is_mean { format!("mean {name}") } else { format!("{name} at {time} s") };
    let cells = plane.iter().enumerate();
    let values = Vec::from_iter(cells.map(|(index, cell)| cell.map_or(f32::NAN, |cell| value(index, &cell) as f32)));
    let far = in_metres(lattice, lattice.size.map(|cells| cells as f64));
    let (extent, axes) =
        (axes.map(|axis| [lattice.corner[axis], far[axis]]), axes.map(|a| ["x (m)", "y (m)", "z (m)"][a]));
    on_root(world, || Ok(Slice { title: &title, size, values: &values, extent, axes, colours }.write(path)?))
}

/// Of one column, from cell to cell along one side of a plane.
fn slope(plane: &[Option<Values>], size: [usize; 2], index: usize, along: usize, column: usize) -> f64 {
    let (place, stride) = [(index % size[0], 1), (index / size[0], size[0])][along];
    let (back, forth) = (usize::from(place > 0), usize::from(place + 1 < size[along]));
    let value = |index: usize| plane[index].map_or(0.0, |values| values[column]);
    (value(index + forth * stride) - value(index - back * stride)) / (back + forth).max(1) as f64
}

/// The middles of equal pieces, one for each cell that the line crosses unless it says otherwise.
fn line(view: View, line: &Line) -> Table {
    let (lattice, columns) = (&view.plan.lattice, view.columns());
    let [from, to] = [line.from, line.to].map(|end| in_cells(lattice, end.si()));
    let crossed = (0..3).map(|axis| (to[axis] - from[axis]).abs()).fold(1.0, f64::max).round();
    let points = line.points.map_or(crossed, f64::from);
    let mut table = Table::new(&[&["x", "y", "z"], &columns[..]].concat());
    for number in 0..points as usize {
        let point = from_fn(|axis| from[axis] + (to[axis] - from[axis]) * (number as f64 + 0.5) / points);
        table.push(&[&in_metres(lattice, point), &view.pick(view.at(point))[..]].concat());
    }
    table
}

fn profile(view: View, axis: Axis) -> Table {
    let (lattice, columns) = (&view.plan.lattice, view.columns());
    let mut table = Table::new(&[&[axis.name()], &columns[..]].concat());
    for layer in 0..lattice.size[axis.index()] {
        let place = in_metres(lattice, [layer as f64 + 0.5; 3])[axis.index()];
        table.push(&[&[place], &view.pick(plane_mean(&view.plane(axis.index(), layer)))[..]].concat());
    }
    table
}
