//! Means of Re Tr U / 3 around closed paths.

use maquette_simd::{Simd, SimdBase};
use serde::Serialize;

use crate::field::Rim;
use crate::matrices::{Column, Matrices};
use crate::sweep::{Batch, Lanes, Sums, Task, moved, sweep};
use crate::{Error, GaugeField, Su3, TIME};

/// The first three are of space.
const PLANES: [(usize, usize); 6] = [(0, 1), (0, 2), (1, 2), (0, TIME), (1, TIME), (2, TIME)];

/// A field's simplest means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Means {
    /// Over all six planes.
    pub plaquette: f64,
    /// Over the three planes of space.
    pub spatial_plaquette: f64,
    /// Over the three planes with time.
    pub temporal_plaquette: f64,
    /// Of single links, which depends on the gauge.
    pub link_trace: f64,
}

/// Where Wilson loops lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Planes {
    /// In all six planes, both ways round.
    All,
    /// R along an axis of space, and T along time.
    Temporal,
    /// In the planes of space, both ways round.
    Spatial,
}

impl GaugeField {
    /// The mean of Re Tr U / 3 over all plaquettes. Collective.
    pub fn plaquette(&self) -> f64 {
        self.means().plaquette
    }

    /// Collective.
    pub fn means(&self) -> Means {
        let sums = self.lattice.world().sum(&sweep(&self.lattice, None, &Plaquettes(Column::reading(&self.links))));
        let mean = |sum: f64, paths: f64| sum / (3.0 * paths * self.lattice.volume() as f64);
        Means {
            plaquette: mean(sums[0] + sums[1], 6.0),
            spatial_plaquette: mean(sums[0], 3.0),
            temporal_plaquette: mean(sums[1], 3.0),
            link_trace: mean(sums[2], 4.0),
        }
    }

    /// The loop of R × T links is at `[R - 1][T - 1]`. It takes the field's memory again. Collective.
    pub fn wilson_loops(&self, longest: usize, planes: Planes) -> Result<Vec<Vec<f64>>, Error> {
        let chosen = match planes {
            Planes::All => &PLANES[..],
            Planes::Temporal => &PLANES[3..],
            Planes::Spatial => &PLANES[..3],
        };
        let (mut paths, mut sums) = (Paths::new(self)?, vec![0.0; longest * longest]);
        for &plane in chosen {
            sums.iter_mut().zip(paths.rectangles(plane, longest)).for_each(|(sum, more)| *sum += more);
        }
        let mean = |r: usize, t: usize| {
            let turned = if planes == Planes::Temporal { r * longest + t } else { t * longest + r };
            (sums[r * longest + t] + sums[turned]) / (6 * chosen.len() * self.lattice.volume()) as f64
        };
        Ok((0..longest).map(|r| (0..longest).map(|t| mean(r, t)).collect()).collect())
    }
}

struct Plaquettes<'a>([Column<'a>; 4]);

impl Task for Plaquettes<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, batch: &Batch, sums: &mut Sums) {
        let mut values = [Lanes::<S>::splat(simd, 0.0); 3];
        // SAFETY: the rim holds the neighbours, and nothing is written.
        unsafe {
            for (mu, nu) in PLANES {
                let [along, across] = [self.0[mu], self.0[nu]];
                let one_way =
                    along.gather(simd, batch, batch.here) * across.gather(simd, batch, moved(batch.here, batch.up[mu]));
                let other_way =
                    across.gather(simd, batch, batch.here) * along.gather(simd, batch, moved(batch.here, batch.up[nu]));
                values[usize::from(nu == TIME)] += one_way.overlap(&other_way);
            }
            for links in self.0 {
                values[2] += links.gather(simd, batch, batch.here).trace().re;
            }
        }
        for (sum, value) in sums.iter_mut().zip(values) {
            batch.add::<S>(sum, value);
        }
    }
}

/// Products of links along open paths from each site. They grow a step at a time, so a rim of one site is enough.
struct Paths<'a> {
    field: &'a GaugeField,
    /// The rectangle's bottom.
    line: Matrices<1>,
    /// The first link up from the line's far end.
    post: Matrices<1>,
    /// The rectangle's other three sides.
    arch: Matrices<1>,
    spare: Matrices<1>,
}

impl<'a> Paths<'a> {
    fn new(field: &'a GaugeField) -> Result<Self, Error> {
        let room = || Matrices::zeroed(&field.lattice);
        Ok(Self { field, line: room()?, post: room()?, arch: room()?, spare: room()? })
    }

    /// The sums of Re Tr over the whole lattice, with the height varying fastest.
    fn rectangles(&mut self, (mu, nu): (usize, usize), longest: usize) -> Vec<f64> {
        let Self { field: GaugeField { lattice, links, .. }, line, post, arch, spare } = self;
        let rim = |axis| Rim::new(lattice, vec![std::array::from_fn(|other| i32::from(other == axis))], false);
        let (mut along, mut across, columns, mut sums) = (rim(mu), rim(nu), Column::reading(links), Vec::new());
        line.fill([Su3::IDENTITY]);
        post.iter_mut().zip(links.iter()).for_each(|(post, links)| *post = [links[nu]]);
        for _ in 0..longest {
            for (path, before) in [(&mut *line, Some(columns[mu])), (&mut *post, None)] {
                along.exchange(path, 0, None);
                let ([from], [to]) = (Column::reading(path), Column::writing(spare));
                sweep(lattice, None, &Extend { before, from, axis: mu, to, closing: None });
                std::mem::swap(path, spare);
            }
            for height in 0..longest {
                across.exchange(if height == 0 { line } else { arch }, 0, None);
                let ([from], [to]) = (Column::reading(if height == 0 { line } else { arch }), Column::writing(spare));
                let closing = Some([Column::reading(post)[0], Column::reading(line)[0]]);
                let [sum, ..] =
                    sweep(lattice, None, &Extend { before: Some(columns[nu]), from, axis: nu, to, closing });
                sums.push(sum);
                std::mem::swap(arch, spare);
            }
        }
        lattice.world().sum(&sums)
    }
}

/// Takes the path of the next site along an axis, and joins links to its ends.
struct Extend<'a> {
    before: Option<Column<'a>>,
    from: Column<'a>,
    axis: usize,
    to: Column<'a>,
    /// The link to come down by, and the line that makes a loop of it.
    closing: Option<[Column<'a>; 2]>,
}

impl Task for Extend<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, batch: &Batch, sums: &mut Sums) {
        // SAFETY: every column has the field's layout. Only `to` is written, at this thread's sites, and it is not read.
        unsafe {
            let mut path = self.from.gather(simd, batch, moved(batch.here, batch.up[self.axis]));
            if let Some(link) = self.before {
                path = link.gather(simd, batch, batch.here) * path;
            }
            if let Some([post, line]) = self.closing {
                path = path * post.gather(simd, batch, batch.here).adjoint();
                batch.add::<S>(&mut sums[0], path.overlap(&line.gather(simd, batch, batch.here)));
            }
            self.to.scatter::<S>(batch.here, path);
        }
    }
}
