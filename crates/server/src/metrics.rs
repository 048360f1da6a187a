//! This server's own Prometheus metrics. They are public, so none names a repository, a suite or a runner.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;

pub(crate) type Labels = Vec<(&'static str, String)>;

pub(crate) struct Metrics {
    pub requests: Family<Labels, Counter>,
    pub seconds: Family<Labels, Histogram, fn() -> Histogram>,
    pub jobs_ended: Family<Labels, Counter>,
}

impl Metrics {
    pub fn new() -> Self {
        let seconds = Family::<_, _, fn() -> Histogram>::new_with_constructor(|| {
            Histogram::new([0.005, 0.025, 0.1, 0.5, 2.5, 10.0])
        });
        Self { requests: Family::default(), seconds, jobs_ended: Family::default() }
    }

    pub fn count_job(&self, outcome: &str) {
        self.jobs_ended.get_or_create(&vec![("outcome", outcome.to_owned())]).inc();
    }
}
