//! Array manipulation and rounding operators, on ndarray and on the GPU.

pub mod defaults;
mod definitions;
mod on_cpu;
mod on_gpu;
mod real;
mod registry;
mod verify;

use std::hint::black_box;
use std::rc::Rc;

use defaults::{Arguments, Key};
use definitions::Definition;
use ndarray::ArrayD;
pub use on_cpu::Output;
use photofinish_bench::{Bencher, Better, Clock, Stop, check};
use photofinish_core::config::Label;
pub use real::Real;
use registry::{Backward, Kernel};
pub use registry::{Operator, registry};
use serde::Deserialize;

use crate::case::{Case, Device, Family};
use crate::element::ElementType;
use crate::gpu;
use crate::options::{ClockName, Options};

const SEED: u64 = 1024;
/// Far beyond any card's cache, so that a copying operator shows its rate on memory.
const LARGE_SHAPE: [usize; 2] = [8192, 8192];

/// An `[[operator]]` of a cases file: a known operator on another shape.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    name: Option<Label>,
    operator: String,
    shape: Vec<usize>,
    /// For the operators that reshape or broadcast.
    target: Option<Vec<usize>>,
    #[serde(rename = "type")]
    element: Option<ElementType>,
    device: Option<Device>,
}

#[derive(Clone, Copy)]
struct Settings {
    element: ElementType,
    clock: ClockName,
}

impl Settings {
    fn new(element: Option<ElementType>, options: &Options) -> Self {
        Self {
            element: element.or(options.element).unwrap_or(ElementType::Float32),
            clock: options.clock.unwrap_or(ClockName::Native),
        }
    }

    fn refusal(self) -> String {
        format!("operators do not run on {}; the known types for them are float32, float64", self.element)
    }
}

pub(crate) fn built_in(options: &Options) -> Result<Vec<Case>, String> {
    let settings = Settings::new(None, options);
    match settings.element {
        ElementType::Float32 => Ok(default_cases::<f32>(settings)),
        ElementType::Float64 => Ok(default_cases::<f64>(settings)),
        // No family was chosen, so `--type` was probably meant for the compressors.
        _ if options.family.is_none() => {
            eprintln!("note: {}", settings.refusal());
            Ok(Vec::new())
        }
        _ => Err(settings.refusal()),
    }
}

fn default_cases<T: Real>(settings: Settings) -> Vec<Case> {
    let mut cases = Vec::new();
    for operator in registry::<T>().into_iter().map(Rc::new) {
        let mut all: Vec<Arguments> =
            operator.ranks.iter().flat_map(|rank| operator.default_arguments(*rank)).collect();
        cases.extend(all.iter().flat_map(|arguments| cases_of(&operator, arguments, Device::Cpu, settings, None)));
        let Some(kernel) = operator.kernel else { continue };
        if let (Some(mut large), true) = (all.first().cloned(), kernel != Kernel::Elementwise) {
            large.set(Key::Shape, &LARGE_SHAPE);
            all.push(large);
        }
        cases.extend(all.iter().flat_map(|arguments| cases_of(&operator, arguments, Device::Gpu, settings, None)));
    }
    cases
}

impl Entry {
    pub(crate) fn cases(&self, options: &Options) -> Result<Vec<Case>, String> {
        let settings = Settings::new(self.element, options);
        match settings.element {
            ElementType::Float32 => self.cases_for::<f32>(settings),
            ElementType::Float64 => self.cases_for::<f64>(settings),
            _ => Err(settings.refusal()),
        }
    }

    fn cases_for<T: Real>(&self, settings: Settings) -> Result<Vec<Case>, String> {
        let Self { operator: name, shape, target, .. } = self;
        let known: Vec<&str> = registry::<T>().iter().map(|operator| operator.name).collect();
        let operator = (registry::<T>().into_iter().find(|operator| operator.name == name))
            .ok_or_else(|| format!("unknown operator {name:?}; the known ones are {}", known.join(", ")))?;
        let is_shape = |shape: &Vec<usize>| operator.ranks.contains(&shape.len()) && !shape.contains(&0);
        let defaults = operator
            .default_arguments(shape.len())
            .into_iter()
            .next()
            .filter(|_| is_shape(shape) && target.iter().all(is_shape));
        let mut arguments =
            defaults.ok_or_else(|| format!("{name} takes shapes of {:?} axes, each above zero", operator.ranks))?;
        arguments.set(Key::Shape, shape);
        match (target, operator.keys.contains(&Key::Target)) {
            (Some(target), true) => arguments.set(Key::Target, target),
            (None, true) => return Err(format!("{name} needs a target shape")),
            (Some(_), false) => return Err(format!("{name} takes no target")),
            (None, false) => {}
        }
        operator.fit(&mut arguments).map_err(|rule| format!("for {name}, {rule}"))?;
        let device = self.device.unwrap_or(Device::Cpu);
        if device == Device::Gpu && operator.kernel.is_none() {
            return Err(format!("{name} does not run on the GPU"));
        }
        Ok(cases_of(&Rc::new(operator), &arguments, device, settings, self.name.as_ref()))
    }
}

/// The forward case, and the backward one where there is one.
fn cases_of<T: Real>(
    operator: &Rc<Operator<T>>,
    arguments: &Arguments,
    device: Device,
    settings: Settings,
    name: Option<&Label>,
) -> Vec<Case> {
    let shape: Vec<String> = arguments.list(Key::Shape).iter().map(ToString::to_string).collect();
    let (clock, suffix) =
        if settings.clock == ClockName::Host { (Clock::Host, "/host-clock") } else { (Clock::Native, "") };
    let elements = [Key::Shape, Key::Target]
        .map(|key| arguments.list(key).iter().fold(1_u64, |count, length| count.saturating_mul(*length as u64)));
    // The inputs, and three results at most four times their size: the checked one, the timed one and a gradient.
    let memory = elements[0].max(elements[1]).saturating_mul(13 * size_of::<T>() as u64);
    let case = |backward: Option<Backward<T>>| {
        let direction = if backward.is_some() { "backward" } else { "forward" };
        let name = match name {
            Some(name) if backward.is_some() => format!("{name}/backward"),
            Some(name) => name.to_string(),
            None => format!(
                "operators/{}/{direction}/{}/{}/{device}{suffix}",
                operator.name,
                shape.join("x"),
                settings.element
            ),
        };
        let (operator, arguments) = (Rc::clone(operator), arguments.clone());
        let case = Case::new(name, Family::Operators, memory, move |bench| match (device, backward) {
            (Device::Gpu, _) => on_gpu::measure(
                bench.clock(clock),
                &gpu::open()?,
                &operator,
                &arguments,
                &inputs(&operator, &arguments),
            ),
            (Device::Cpu, None) => measure_forward(bench.clock(clock), &operator, &arguments),
            (Device::Cpu, Some(backward)) => measure_backward(bench.clock(clock), &operator, backward, &arguments),
        });
        Case { device, ..case }
    };
    [None].into_iter().chain(operator.backward.filter(|_| device == Device::Cpu).map(Some)).map(case).collect()
}

/// Random sixteenths between −1024 and 1024. Both float types hold them exactly, and some are ties for rounding.
fn inputs<T: Real>(operator: &Operator<T>, arguments: &Arguments) -> Vec<ArrayD<T>> {
    let mut random = fastrand::Rng::with_seed(SEED);
    let array =
        |shape| ArrayD::from_shape_simple_fn(shape, || T::from_f64(f64::from(random.i16(-16_384..16_384)) / 16.0));
    operator.input_shapes(arguments).into_iter().map(array).collect()
}

fn measure_forward<T: Real>(
    bench: &mut Bencher<'_>,
    operator: &Operator<T>,
    arguments: &Arguments,
) -> Result<(), Stop> {
    let inputs = inputs(operator, arguments);
    let output = bench.try_iter(|| (operator.forward)(black_box(&inputs), arguments))?;
    let bytes = match &output {
        Output::Arrays(arrays) => arrays.iter().map(|array| array.len() * size_of::<T>()).sum(),
        Output::Integers(integers) => size_of_val(integers.as_slice()),
    };
    bench.metric("memory", bytes as f64, "B", Better::Lower);
    check(
        verify::forward(&(operator.definition)(arguments), &inputs, &output),
        "it differs from the operator's definition",
    )
}

fn measure_backward<T: Real>(
    bench: &mut Bencher<'_>,
    operator: &Operator<T>,
    backward: Backward<T>,
    arguments: &Arguments,
) -> Result<(), Stop> {
    let definition = (operator.definition)(arguments);
    let Definition::Gather { shape, .. } = &definition else { return Err("the operator has no gradient".into()) };
    // Small whole numbers, whose sums are exact in any order.
    let mut random = fastrand::Rng::with_seed(SEED);
    let gradient = ArrayD::from_shape_simple_fn(shape.as_slice(), || T::from_f64(random.i8(-8..=8).into()));
    let found = bench.try_iter(|| backward(black_box(&gradient), arguments))?;
    bench.metric("memory", (found.len() * size_of::<T>()) as f64, "B", Better::Lower);
    check(
        verify::backward(&definition, arguments.list(Key::Shape), &gradient, &found),
        "it is not the sum over each element's copies",
    )
}
