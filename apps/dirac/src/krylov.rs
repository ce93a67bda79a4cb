//! The iterations of CG and BiCGStab on the even sites. Both keep the residual of the system itself.

use std::array::from_fn;

use maquette_gauge::{Complex64, Random, Stream};

use crate::algebra::Step;
use crate::{Error, Field, Measure, Method, Operator, Parity};

const SHADOW_STREAM: Stream = Stream(u16::MAX);

/// A method's fields and numbers. Its residual may be replaced between iterations, followed by a call of `resume`.
#[derive(Debug)]
pub struct Krylov {
    pub solution: Field,
    pub residual: Field,
    direction: Field,
    /// The operator times the direction.
    image: Field,
    between: Field,
    /// The last iteration's ρ, or none at a fresh start.
    rho: Option<Complex64>,
    stabiliser: Option<Stabiliser>,
}

/// What BiCGStab has beyond CG.
#[derive(Debug)]
struct Stabiliser {
    /// It is random. A point source in its place is orthogonal to the second residual, because no quark hops straight back.
    shadow: Field,
    /// The operator times the residual of half an iteration.
    image: Field,
    next_rho: Complex64,
    alpha: Complex64,
    omega: Complex64,
}

impl Krylov {
    /// How many fields a method has.
    pub fn fields(method: Method) -> usize {
        if method == Method::Cg { 5 } else { 7 }
    }

    /// Collective.
    pub fn new(operator: &Operator, method: Method) -> Result<Self, Error> {
        let even = || operator.field(Parity::Even);
        let stabiliser = || -> Result<_, Error> {
            let (mut shadow, zero) = (even()?, Complex64::ZERO);
            operator.fill(&mut shadow, &|site| {
                let mut random = Random::new(0, SHADOW_STREAM, 0, operator.lattice().index(site));
                from_fn(|_| from_fn(|_| random.uniforms()).map(|[re, im]| Complex64::new(re - 0.5, im - 0.5)))
            });
            Ok(Stabiliser { shadow, image: even()?, next_rho: zero, alpha: zero, omega: zero })
        };
        Ok(Self {
            solution: even()?,
            residual: even()?,
            direction: even()?,
            image: even()?,
            between: operator.field(Parity::Odd)?,
            rho: None,
            stabiliser: (method == Method::BiCgStab).then(stabiliser).transpose()?,
        })
    }

    /// Goes on from a new residual and a solution of zero, in the old direction unless it starts afresh. Collective.
    pub fn resume(&mut self, operator: &Operator, afresh: bool) {
        self.rho = self.rho.filter(|_| !afresh);
        let clear = Step { weight: Complex64::ZERO, ..Step::renew(&self.solution, &self.residual, 0.0) };
        operator.combine(&[clear], Measure::Nothing);
        if let Some(stabiliser) = &mut self.stabiliser {
            stabiliser.next_rho = operator.measure(&mut self.residual, Measure::Inner(&stabiliser.shadow)).inner;
        }
    }

    /// Takes an iteration, and gives the residual's squared norm. After a breakdown it gives none, and the solution is as
    /// it was. Collective.
    pub fn iterate(&mut self, operator: &mut Operator) -> Option<f64> {
        if self.stabiliser.is_some() { self.stabilised(operator) } else { self.conjugate(operator) }
    }

    fn conjugate(&mut self, operator: &mut Operator) -> Option<f64> {
        let Self { solution, residual, direction, image, between, rho, .. } = self;
        let gradient = operator.schur(image, residual, between, true, Measure::Square).square;
        let beta = rho.replace(gradient.into()).map_or(0.0, |last| gradient / last.re);
        operator.combine(&[Step::renew(direction, image, beta)], Measure::Nothing);
        let alpha = finite(gradient / operator.schur(image, direction, between, false, Measure::Square).square)?;
        let steps = [Step::add(solution, alpha, direction), Step::add(residual, -alpha, image)];
        Some(operator.combine(&steps, Measure::Square).square)
    }

    fn stabilised(&mut self, operator: &mut Operator) -> Option<f64> {
        let Self { solution, residual, direction, image, between, rho, stabiliser } = self;
        let Stabiliser { shadow, image: second, next_rho, alpha, omega } = stabiliser.as_mut()?;
        let steps = match rho.replace(*next_rho) {
            None => &[Step::renew(direction, residual, 0.0)][..],
            Some(last) => {
                let beta = finite(*next_rho / last * (*alpha / *omega))?;
                &[Step::add(direction, -*omega, image), Step::renew(direction, residual, beta)]
            }
        };
        operator.combine(steps, Measure::Nothing);
        *alpha = finite(*next_rho / operator.schur(image, direction, between, false, Measure::Inner(shadow)).inner)?;
        operator.combine(&[Step::add(residual, -*alpha, image)], Measure::Nothing);
        let products = operator.schur(second, residual, between, false, Measure::Inner(residual));
        // Half an iteration may leave no residual at all.
        *omega =
            if products.square == 0.0 { Complex64::ZERO } else { finite(products.inner.conj() / products.square)? };
        let steps = [
            Step::add(solution, *alpha, direction),
            Step::add(solution, *omega, residual),
            Step::add(residual, -*omega, second),
        ];
        let products = operator.combine(&steps, Measure::Inner(shadow));
        *next_rho = products.inner;
        Some(products.square)
    }
}

fn finite(number: impl Into<Complex64>) -> Option<Complex64> {
    Some(number.into()).filter(|number| number.is_finite())
}
