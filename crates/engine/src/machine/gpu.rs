//! This machine's NVIDIA cards, and which job has which.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use photofinish_core::config::Label;
use photofinish_launcher::{Cancel, Ending, Output, ProcessTree};
use photofinish_sandbox::{Sandbox, devices};

const VISIBLE_VARIABLE: &str = "CUDA_VISIBLE_DEVICES";
const GPU_LABEL: &str = "gpu";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    pub uuid: String,
    pub model: String,
    pub driver: String,
}

/// A card that no other Photofinish on this machine can take until this is dropped.
pub struct Claim {
    pub card: Card,
    _lock: File,
}

/// The cards that a job's commands see.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    /// The same cards as this process sees.
    Inherited,
    /// No cards, since they may be in use by jobs that asked for one.
    Hidden,
    Only(&'a Claim),
}

/// Asks `nvidia-smi`, which comes with the driver, so that we link no CUDA and hold no context.
pub fn find_cards() -> Vec<Card> {
    let ask = || {
        let mut command = photofinish_launcher::command("nvidia-smi");
        command.args(["--query-gpu=index,uuid,driver_version,name", "--format=csv,noheader"]);
        let output = Output::of(&mut command, 1 << 16).ok()?;
        let mut tree = ProcessTree::spawn(command).ok()?;
        let ending = photofinish_launcher::wait(&mut tree, Duration::from_secs(30), &Cancel::default(), || ()).ok()?;
        matches!(ending, Ending::Exited(status) if status.success()).then(|| output.take_rest())
    };
    parse_cards(&String::from_utf8_lossy(&ask().unwrap_or_default()), std::env::var(VISIBLE_VARIABLE).ok().as_deref())
}

/// `visible` is `CUDA_VISIBLE_DEVICES`: indices, the starts of UUIDs, or MIG instances.
pub fn parse_cards(listing: &str, visible: Option<&str>) -> Vec<Card> {
    let listed: Vec<(&str, Card)> = (listing.lines())
        .filter_map(|line| match line.splitn(4, ',').map(str::trim).collect::<Vec<_>>()[..] {
            [index, uuid, driver, model] if uuid.starts_with("GPU-") => {
                Some((index, Card { uuid: uuid.to_owned(), model: model.to_owned(), driver: driver.to_owned() }))
            }
            _ => None,
        })
        .collect();
    let Some(visible) = visible else { return listed.into_iter().map(|(_, card)| card).collect() };
    let find = |entry: &str| {
        if entry.starts_with("MIG-") {
            let (_, whole) = listed.first()?;
            return Some(Card { uuid: entry.to_owned(), model: format!("{} MIG", whole.model), ..whole.clone() });
        }
        let is_named = |(index, card): &&(&str, Card)| {
            *index == entry || (entry.starts_with("GPU-") && card.uuid.starts_with(entry))
        };
        listed.iter().find(is_named).map(|(_, card)| card.clone())
    };
    // As CUDA does, stop at the first entry that names no card.
    visible.split(',').map(str::trim).map_while(find).collect()
}

/// The operator's labels, plus those of the claimed card. A card's labels are offered only while it is claimed.
pub fn offered_labels(given: &[Label], cards: &[Card], claim: Option<&Claim>) -> Vec<Label> {
    let given = given.iter().filter(|label| !cards.iter().any(|card| card.labels().any(|own| own == **label)));
    given.cloned().chain(claim.into_iter().flat_map(|claim| claim.card.labels())).collect()
}

impl Card {
    /// `gpu`, and the model: `nvidia-h100-80gb-hbm3`.
    pub fn labels(&self) -> impl Iterator<Item = Label> + use<> {
        let model = self.model.to_lowercase().split_whitespace().collect::<Vec<_>>().join("-");
        [GPU_LABEL.parse(), model.parse()].into_iter().flatten()
    }

    pub fn is_wanted_by(&self, needs: &[Label]) -> bool {
        self.labels().any(|label| needs.contains(&label))
    }

    /// Locks the card for one job. `None` while another job has it.
    pub fn claim(&self) -> Option<Claim> {
        // Not under TMPDIR, which differs between runners. Reading is enough to lock another user's file.
        let path = format!("/tmp/photofinish-{}.lock", self.uuid.replace('/', "-"));
        let lock = File::create_new(&path).or_else(|_| File::open(&path)).ok()?;
        lock.try_lock().ok()?;
        Some(Claim { card: self.clone(), _lock: lock })
    }
}

impl<'a> Access<'a> {
    pub(crate) fn card(self) -> Option<&'a Card> {
        if let Self::Only(claim) = self { Some(&claim.card) } else { None }
    }

    /// The device files that a sandbox shows.
    pub(crate) fn devices(self) -> Vec<PathBuf> {
        match self {
            Self::Inherited => devices::of_all_cards(),
            Self::Hidden => Vec::new(),
            Self::Only(claim) => devices::of_card(&claim.card.uuid),
        }
    }

    pub(crate) fn grant(self, command: &mut Command, sandbox: Option<&Sandbox>) {
        match self {
            Self::Inherited => command,
            Self::Hidden => command.env(VISIBLE_VARIABLE, ""),
            // Some libraries take only a number here, and a card that is alone is number 0.
            Self::Only(claim) if sandbox.is_some_and(|sandbox| sandbox.shows_card_alone(&claim.card.uuid)) => {
                command.env(VISIBLE_VARIABLE, "0")
            }
            Self::Only(claim) => command.env(VISIBLE_VARIABLE, &claim.card.uuid),
        };
    }
}
