use proptest::prelude::*;

use super::*;
use crate::learner::Metric::{ExcessReturn, Rmse};
use crate::learner::MetricColumns;
use crate::values::Values;

const METRICS: [Metric; 2] = [Rmse, ExcessReturn];

fn spec(axes: &str) -> Spec {
    Spec::parse(&format!("learner = [{{ algorithm = 'pas', {axes} }}]")).unwrap()
}

fn front() -> Subject {
    Subject::Front { grids: vec![0], metrics: METRICS }
}

/// Surveys settings that have these RMSEs and excess returns, in chunks, the last chunk first.
fn survey(spec: &Spec, values: &[[f64; 2]], chunk: usize) -> Survey {
    let mut subjects = Subject::of_every_run(spec);
    subjects.extend([
        Subject::BestOver { grid: 0, metric: ExcessReturn, axes: [0, 1] },
        Subject::Density { grid: 0, metric: Rmse, axis: 0 },
        Subject::Cloud { grids: vec![0], metrics: METRICS },
        front(),
    ]);
    let (surveyor, mut whole) = (Surveyor::new(spec, &subjects), Survey::default());
    for settings in (0..values.len() as u64).collect_vec().chunks(chunk).rev() {
        let own = || settings.iter().map(|&setting| values[setting as usize]);
        let means =
            MetricColumns::new(|it| own().map(|pair| pair[usize::from(it != Rmse)]).collect());
        let diverged: Values<u32> = own().map(|[rmse, _]| rmse.is_nan().into()).collect();
        whole.merge(surveyor.survey(settings, &means, &diverged));
    }
    whole.without_gaps(spec)
}

fn shares(spec: &Spec, values: &[[f64; 2]]) -> Vec<f64> {
    survey(spec, values, 3).importance(spec).iter().map(|it| it.share).collect()
}

#[test]
fn shares_are_those_of_a_sum_of_effects_and_an_interaction_has_none() {
    // The logarithm of the RMSE is ±2 ± 1, and the excess return is a product of signs.
    let signs = iproduct!([-1.0, 1.0], [-1.0, 1.0]);
    let values = signs.map(|(a, b)| [f64::exp(2.0 * a + b), 1e3 + a * b]).collect_vec();
    let found = shares(&spec("lambda = [1, 2], epsilon = [2, 1]"), &values);
    assert_eq!(found.len(), 4);
    assert!(found.iter().zip([0.8, 0.2, 0.0, 0.0]).all(|(a, b)| (a - b).abs() < 1e-8), "{found:?}");
}

#[test]
fn a_metric_that_is_constant_or_beyond_the_levels_has_no_share() {
    let spec = spec("lambda = [1, 2, 3]");
    assert_eq!(shares(&spec, &[[0.1, 1.0], [0.1, 2.0], [0.1, 1e10]]), [0.0; 0]);
    assert_eq!(shares(&spec, &[[0.0, 1.0], [0.1, 2.0], [0.2, f64::NAN]]).len(), 1);
}

#[test]
fn a_statistic_that_missed_some_settings_is_dropped() {
    assert_eq!(shares(&spec("lambda = [1, 2, 3]"), &[[0.1, 1.0], [0.2, 2.0]]), [0.0; 0]);
}

#[test]
fn each_value_lies_between_the_edges_of_its_bin() {
    let ranges = [
        "{ log = [1, 1e-3], count = 100 }",
        "{ linear = [1, 2], count = 5 }",
        "{ log = [1e-3, 1] }, samples = 200",
    ];
    for range in ranges {
        let spec = spec(&format!("lambda = {range}"));
        let axis = spec.settings.grids()[0].axes().next().unwrap();
        let bins = AxisBins::new(axis);
        for position in 0..axis.len() {
            let bin = usize::from(bins.of_position(position));
            assert!((bins.edge(bin)..bins.edge(bin + 1)).contains(&axis.get(position)), "{range}");
        }
    }
}

proptest! {
    #[test]
    fn a_survey_is_the_same_however_it_is_cut_and_its_front_is_unbeaten(
        draws in prop::collection::vec((-40..40, -1e3..1e3_f64, 0..8), 140),
        scale in prop::sample::select(vec![1e-6, 0.01, 1.0]),
        chunk in 1..140_usize,
    ) {
        let spec = spec("lambda = { log = [1e-3, 1], count = 70 }, epsilon = [1, 0]");
        let value = |&(power, gain, fate): &(i32, f64, i32)| match fate {
            0 => [f64::NAN; 2],
            _ => [(scale * f64::from(power)).exp(), scale * gain.round()],
        };
        let values = draws.iter().map(value).collect_vec();
        let whole = survey(&spec, &values, values.len());
        prop_assert_eq!(&survey(&spec, &values, chunk), &whole);

        let points = whole.front(&front()).unwrap().points();
        let least = values.iter().map(|it| it[0]).fold(f64::INFINITY, f64::min);
        prop_assert_eq!(points[0].costs[0], least);
        for [error, gain] in points.iter().map(|point| values[point.setting as usize]) {
            let beats = |&[a, b]: &[f64; 2]| a <= error && b >= gain && [a, b] != [error, gain];
            prop_assert!(!values.iter().any(beats));
        }
    }
}
