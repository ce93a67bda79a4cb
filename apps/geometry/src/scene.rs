//! The bodies of a case, and their size.

use crate::lattice::Window;
use crate::shape::Form;
use crate::space::across;
use crate::{Bounds, Lattice, Point, Shape};

/// A body's number in its scene, from 0.
pub type Body = u32;
/// In place of a body, for a cell that has none.
pub const FLUID: Body = Body::MAX;

/// About how many lines or points measure an area or a volume.
const SAMPLES: f64 = 2e6;

/// Bodies. Where they overlap, a cell belongs to the solid one that was added first.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub(crate) members: Vec<Member>,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub shape: Shape,
    pub bounds: Bounds,
    pub is_hollow: bool,
}

impl Scene {
    /// Adds a body for the fluid to flow around.
    pub fn add(&mut self, shape: Shape) -> Body {
        self.push(shape, false)
    }

    /// Adds a body for the fluid to flow inside. All that is outside every hollow body is solid, and is the first's.
    pub fn add_hollow(&mut self, mut shape: Shape) -> Body {
        if let Form::Mesh(mesh) = &mut shape.0 {
            mesh.cap_openings();
        }
        self.push(shape, true)
    }

    fn push(&mut self, shape: Shape, is_hollow: bool) -> Body {
        self.members.push(Member { bounds: shape.bounds(), shape, is_hollow });
        self.members.len() as Body - 1
    }

    /// How many bodies there are.
    pub fn bodies(&self) -> usize {
        self.members.len()
    }

    /// The smallest box around a body.
    pub fn bounds_of(&self, body: Body) -> Bounds {
        self.members[body as usize].bounds
    }

    /// The middle of a body's bounds.
    pub fn centre(&self, body: Body) -> Point {
        self.bounds_of(body).centre()
    }

    /// The smallest box around all bodies, if there are any.
    pub fn bounds(&self) -> Option<Bounds> {
        self.members.iter().map(|member| member.bounds).reduce(Bounds::join)
    }

    /// The area of the bodies' shadow along an axis, thin walls included, to about 0.1%.
    pub fn frontal_area(&self, axis: usize) -> f64 {
        let Some(lattice) = self.probes(&across(axis)) else { return 0.0 };
        let count = self.count(&lattice, |member, mut window, mark| {
            (window.low[axis], window.high[axis]) = (0, 1);
            member.shape.shade(&lattice, window, axis, mark);
        });
        count * lattice.spacing.powi(2)
    }

    /// The volume inside the bodies' shapes: exact for one box, sphere, cylinder or closed surface, else to about 1%.
    pub fn volume(&self) -> f64 {
        let exact = match &self.members[..] {
            [Member { shape: Shape(Form::Convex(convex)), .. }] => Some(convex.volume()),
            [Member { shape: Shape(Form::Mesh(mesh)), .. }] => mesh.exact_volume(),
            _ => None,
        };
        exact.unwrap_or_else(|| {
            let Some(lattice) = self.probes(&[0, 1, 2]) else { return 0.0 };
            self.count(&lattice, |member, window, mark| member.shape.fill(&lattice, window, mark))
                * lattice.spacing.powi(3)
        })
    }

    /// A lattice over the bounds along `axes`, unless they are flat.
    fn probes(&self, axes: &[usize]) -> Option<Lattice> {
        let bounds = self.bounds()?;
        let sides = || axes.iter().map(|&axis| bounds.size()[axis]);
        let shortest = sides().fold(f64::INFINITY, f64::min);
        let wanted = (sides().product::<f64>() / SAMPLES).powf(1.0 / axes.len() as f64);
        let spacing = shortest / (shortest / wanted).ceil();
        let mut size = [1; 3];
        axes.iter().for_each(|&axis| size[axis] = (bounds.size()[axis] / spacing).ceil() as usize);
        (shortest > wanted / 4.0).then_some(Lattice { corner: bounds.min, spacing, size, periodic: [false; 3] })
    }

    fn count(&self, lattice: &Lattice, visit: impl Fn(&Member, Window, &mut dyn FnMut([i64; 3]))) -> f64 {
        let whole = Window::new([0; 3], lattice.size);
        let mut marked = vec![false; whole.len()];
        for member in &self.members {
            visit(member, lattice.around(member.bounds).within(whole), &mut |cell| marked[whole.index(cell)] = true);
        }
        marked.into_iter().filter(|&is_marked| is_marked).count() as f64
    }
}
