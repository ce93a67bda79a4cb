//! The hopping term on one rank's block, and the even sites' operator that is made of it.

use std::ops::Range;

use maquette_gauge::{GaugeField, Lattice, Site};
use maquette_simd::Isa;

use crate::algebra::{Combine, Step};
use crate::faces::Faces;
use crate::field::{Form, share};
use crate::gather::Gathers;
use crate::hop::HopKernel;
use crate::layout::{Layout, Place};
use crate::links::Links;
use crate::plan::Plan;
use crate::setup::with_real;
use crate::spin::{DIRECTIONS, LINK, SPINOR};
use crate::tally::Sums;
use crate::{Error, Field, Parity, Precision, Products, Setup, Spinor};

/// The customary count for the hopping term. It leaves out the rebuilding of links, and scaling.
pub const FLOPS_PER_SITE: u64 = 1320;

/// A hop that moves more bytes than this has pushed its output out of the caches before it is read.
const CACHED_BYTES: usize = 12 << 20;
/// The interior is done in a few stints, of at least so many visits a thread, with a call of MPI between them.
const MOST_STINTS: usize = 6;
const SHORTEST_STINT: usize = 64;

/// What to work out from a result while it is written.
#[derive(Clone, Copy, Debug, Default)]
pub enum Measure<'a> {
    /// Nothing, which needs no sum over the ranks.
    #[default]
    Nothing,
    /// Its squared norm.
    Square,
    /// That, and this field's inner product with it.
    Inner(&'a Field),
}

impl<'a> Measure<'a> {
    fn is_wanted(self) -> bool {
        !matches!(self, Self::Nothing)
    }

    fn other(self) -> Option<&'a Field> {
        if let Self::Inner(other) = self { Some(other) } else { None }
    }
}

/// `factor` × H × `input` + `addend`, on the sites of the other parity than the input's.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the formula says it")]
pub struct Hop<'a> {
    pub factor: f64,
    /// Whether H† takes the place of H.
    pub is_adjoint: bool,
    pub input: &'a Field,
    pub addend: Option<&'a Field>,
    pub measure: Measure<'a>,
}

impl<'a> Hop<'a> {
    /// With H itself, no addend, and nothing measured.
    pub fn new(factor: f64, input: &'a Field) -> Self {
        Self { factor, is_adjoint: false, input, addend: None, measure: Measure::Nothing }
    }
}

/// All that a hop to one parity needs.
#[derive(Debug)]
struct Half {
    plan: Plan,
    links: Links,
    /// Those of the input.
    faces: Faces,
}

/// The Wilson-Dirac operator on a copy of a gauge field.
#[derive(Debug)]
pub struct Operator {
    lattice: Lattice,
    setup: Setup,
    layout: Layout,
    form: Form,
    gathers: Gathers,
    halves: Vec<Half>,
}

impl Operator {
    /// Fails if memory is short, or if a link is not in SU(3). Collective.
    pub fn new(gauge: &GaugeField, setup: &Setup) -> Result<Self, Error> {
        let (lattice, world) = (gauge.lattice(), gauge.lattice().world());
        // Messages are whole vectors, so all ranks take the narrowest that any has.
        let width = |isa: Isa| with_real!(setup.precision, T => isa.lanes::<T>());
        let lanes = world.min(width(setup.isa) as f64) as usize;
        let isa = Isa::available().into_iter().find(|&isa| width(isa) == lanes).expect("narrower sets are implied");
        let layout = Layout::new(lattice.decomposition(), world.rank(), lanes);
        let (form, mut gathers) = (Form::new(&layout, setup.precision), Gathers::new(setup.precision));
        let half = |parity: Parity| {
            let (faces, ghosts) = Faces::new(lattice, &layout, form, parity.other(), &mut gathers)?;
            let plan = Plan::new(lattice, &layout, parity, &ghosts, setup.is_antiperiodic, &mut gathers);
            Ok(Half { links: Links::zeroed(lattice, form, plan.visits.len())?, plan, faces })
        };
        let halves = Parity::BOTH.into_iter().map(half).collect::<Result<_, Error>>()?;
        let setup = Setup { isa, ..*setup };
        let mut operator = Self { lattice: lattice.clone(), setup, layout, form, gathers, halves };
        operator.load(gauge)?;
        Ok(operator)
    }

    /// About how much memory an operator and some fields take, for each site of the lattice.
    pub fn site_bytes(precision: Precision, fields: usize) -> usize {
        (DIRECTIONS * LINK + fields * SPINOR / 2) * precision.bytes()
    }

    /// Takes another gauge field on the same lattice. Collective.
    pub fn load(&mut self, gauge: &GaugeField) -> Result<(), Error> {
        assert_eq!(gauge.lattice().decomposition(), self.lattice.decomposition(), "the field is of another lattice");
        let mut halves = self.halves.iter_mut().zip(Parity::BOTH);
        halves.try_for_each(|(half, parity)| half.links.load(gauge, &self.layout, parity, &half.plan.visits))
    }

    /// Its lattice.
    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    /// What it was given, with the instruction set that the ranks agreed on.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The length of each message that this rank sends in a hop.
    pub fn message_sizes(&self) -> Vec<usize> {
        self.halves[0].faces.message_sizes().collect()
    }

    /// A field of zeros. Collective.
    pub fn field(&self, parity: Parity) -> Result<Field, Error> {
        Field::zeroed(&self.lattice, self.form, parity)
    }

    /// Gives each of a field's sites its spinor.
    pub fn fill(&self, field: &mut Field, spinor: &(dyn Fn(Site) -> Spinor + Sync)) {
        self.edit(field, false, &|site, _| spinor(site));
    }

    /// Changes each of a field's spinors. If the old ones are not kept, vacant lanes lose what an overflow left in them.
    pub(crate) fn edit(&self, field: &mut Field, keeps: bool, change: &(dyn Fn(Site, Spinor) -> Spinor + Sync)) {
        self.check(field, field.parity);
        share(&self.lattice, 0..self.form.groups, &|groups| {
            for group in groups {
                if !keeps {
                    // SAFETY: the group is the field's, and this task's alone.
                    unsafe { field.clear(group) };
                }
                for (lane, site) in self.layout.sites(field.parity, group) {
                    let place = Place { group, lane };
                    // SAFETY: the field has the layout's form, and the group is this task's alone.
                    unsafe { field.set(place, &change(site, field.get(place))) };
                }
            }
        });
    }

    /// The spinor at one of this rank's sites, which must have the field's parity.
    pub fn spinor(&self, field: &Field, site: Site) -> Spinor {
        self.check(field, Parity::of(site));
        field.get(self.layout.place(site))
    }

    fn check(&self, field: &Field, parity: Parity) {
        assert!(field.form == self.form && field.parity == parity, "a field of another operator or parity");
    }

    /// Runs work that applies the operator many times. On a lone rank, the threads stay awake meanwhile.
    pub fn busy<R: Send>(&mut self, work: impl FnOnce(&mut Self) -> R + Send) -> R {
        let workers = self.lattice.workers().clone();
        if self.lattice.world().size() == 1 { workers.within(|| work(self)) } else { work(self) }
    }

    /// Applies 1 − κ²HH, or its adjoint. It is what is left of M once the other parity, which `between` has, is
    /// eliminated. Collective.
    pub fn schur(
        &mut self,
        output: &mut Field,
        input: &Field,
        between: &mut Field,
        is_adjoint: bool,
        measure: Measure,
    ) -> Products {
        let kappa = self.setup.kappa;
        self.hop(between, Hop { is_adjoint, ..Hop::new(kappa, input) });
        self.hop(output, Hop { factor: -kappa, is_adjoint, input: between, addend: Some(input), measure })
    }

    /// Collective.
    pub fn hop(&mut self, output: &mut Field, hop: Hop) -> Products {
        let parity = hop.input.parity.other();
        self.check(hop.input, parity.other());
        [Some(&*output), hop.addend, hop.measure.other()].iter().flatten().for_each(|field| self.check(field, parity));
        let (mut sums, done) = match self.lattice.world().size() {
            1 => (Vec::new(), 0),
            _ => self.exchange(output, hop),
        };
        sums.extend(self.visit(output, hop, done..self.halves[parity as usize].plan.visits.len()));
        self.total(&sums, hop.measure)
    }

    /// Brings the input's halo, and makes the visits that can overlap that. Gives their sums, and how many they are. The
    /// fields must have been checked.
    fn exchange(&mut self, output: &Field, hop: Hop) -> (Vec<Sums>, usize) {
        let half = output.parity as usize;
        let Half { plan, faces, .. } = &mut self.halves[half];
        // SAFETY: the input was checked, and the rest is what made the faces.
        unsafe { faces.start(&self.lattice, self.setup.isa, &self.gathers, hop.input, hop.is_adjoint) };
        let early = if self.setup.overlaps { plan.interior } else { 0 };
        let stints = (early / (SHORTEST_STINT * self.lattice.workers().threads())).clamp(1, MOST_STINTS);
        let mut sums = Vec::new();
        for stint in 0..stints {
            if stint > 0 {
                self.halves[half].faces.nudge();
            }
            sums.extend(self.visit(output, hop, stint * early / stints..(stint + 1) * early / stints));
        }
        self.halves[half].faces.finish(&self.lattice, self.form);
        (sums, early)
    }

    /// The fields must have been checked.
    fn visit(&self, output: &Field, hop: Hop, visits: Range<usize>) -> Vec<Sums> {
        let (Half { plan, links, faces }, isa) = (&self.halves[output.parity as usize], self.setup.isa);
        let bytes = plan.visits.len() * (DIRECTIONS * LINK + 2 * SPINOR) * self.form.vector_bytes();
        let is_streamed = bytes > CACHED_BYTES;
        share(&self.lattice, visits, &|numbers| {
            with_real!(self.form.precision, T => isa.run(HopKernel::<T> {
                isa,
                links: links.of(numbers.start),
                visits: &plan.visits[numbers],
                gathers: &self.gathers,
                input: faces.spinors(hop.input),
                is_adjoint: hop.is_adjoint,
                factor: hop.factor,
                addend: hop.addend.map(|field| field.start::<T>().cast_const()),
                output: output.start(),
                is_streamed,
                is_measured: hop.measure.is_wanted(),
                other: hop.measure.other().map(|field| field.start::<T>().cast_const()),
            }))
        })
    }

    /// Takes the steps, and measures what the last one writes. The caller must have those fields to itself. Collective.
    pub(crate) fn combine(&self, steps: &[Step], measure: Measure) -> Products {
        let fields = steps.iter().flat_map(|step| [step.to, step.from]).chain(measure.other());
        fields.for_each(|field| self.check(field, steps[0].to.parity));
        let (isa, is_measured) = (self.setup.isa, measure.is_wanted());
        let sums = share(&self.lattice, 0..self.form.groups, &|groups| {
            with_real!(self.form.precision, T => {
                let other = measure.other().map(|field| field.start::<T>().cast_const());
                isa.run(Combine { isa, steps, groups, is_measured, other })
            })
        });
        self.total(&sums, measure)
    }

    /// A field's squared norm, and what else is asked for. Collective.
    pub(crate) fn measure(&self, field: &mut Field, measure: Measure) -> Products {
        self.combine(&[Step::renew(field, field, 0.0)], measure)
    }

    fn total(&self, sums: &[Sums], measure: Measure) -> Products {
        match measure {
            Measure::Nothing => Products::default(),
            _ => Products::total(self.lattice.world(), sums, measure.other().is_some()),
        }
    }
}
