//! The daily budget for the measuring that nobody has asked for.

use photofinish_store::{RepositoryId, StoreError};

use crate::App;

pub(crate) async fn is_left(app: &App, repository: RepositoryId) -> Result<bool, StoreError> {
    Ok(app.store.time_spent_unasked(repository).await? < app.settings.bisect_budget)
}
