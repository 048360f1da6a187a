//! How far one benchmark has moved in a comparison, in the direction in which an earlier row had it move.

use crate::comparison::Row;
use crate::stats::verdict::Status;

/// The size and half the width of its interval are logarithms.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub size: f64,
    error: f64,
    /// It has the earlier row's verdict too.
    pub is_confirmed: bool,
}

impl Change {
    /// The move of `lead`'s benchmark in `rows`. `None` if it was not measured there.
    pub fn of(lead: &Row, rows: &[Row]) -> Option<Self> {
        let is_measured = |row: &&Row| row.is_decided() || row.status == Status::Inconclusive && row.speedup.is_some();
        let Some(row) = rows.iter().find(|row| is_same(row, lead)) else {
            // A further metric has a row only where it has changed.
            return rows.iter().filter(is_measured).any(|row| has_same_name(row, lead)).then(Self::default);
        };
        let is_confirmed = row.status == lead.status;
        let size = match row.speedup.zip(lead.speedup) {
            _ if row.unreached => 0.0,
            Some((speedup, of_lead)) => speedup.ln() * of_lead.ln().signum(),
            // A count that leaves zero has no speedup, so only its verdict can tell.
            None if is_confirmed => lead.size_of_change().max(1.0),
            None => 0.0,
        };
        let error = row.interval.map_or(0.0, |[low, high]| (high / low).ln() / 2.0);
        is_measured(&row).then_some(Self { size, error, is_confirmed })
    }

    /// Whether `rows` show more than this `share` of `lead`'s change.
    pub fn exceeds(share: f64, lead: &Row, rows: &[Row]) -> bool {
        Self::of(lead, rows).is_some_and(|change| change.size > share * lead.size_of_change())
    }

    /// A measurement stops as soon as it shows a change, so the size of that is rough, and more often too large than
    /// too small. Such a verdict gets the benefit of both intervals.
    pub fn is_past_half_way(self, before: Self, after: Self) -> bool {
        let doubt = if self.is_confirmed { self.error + after.error / 2.0 } else { 0.0 };
        self.size + doubt > before.size.midpoint(after.size)
    }

    /// Whether it is more than noise, whatever the threshold.
    pub fn is_clear(self) -> bool {
        self.size > 2.0 * self.error
    }

    pub fn least(self, other: Self) -> Self {
        if self.size < other.size { self } else { other }
    }
}

pub(super) fn is_same(one: &Row, other: &Row) -> bool {
    one.metric == other.metric && has_same_name(one, other)
}

fn has_same_name(one: &Row, other: &Row) -> bool {
    one.has_name(&other.name) || other.has_name(&one.name)
}
