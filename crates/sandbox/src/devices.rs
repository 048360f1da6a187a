//! The device files through which CUDA reaches a card.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{files, limits};

const CARDS: &str = "/proc/driver/nvidia/gpus";
/// Every CUDA program needs the first three. The last is all that WSL has.
const SHARED: [&str; 4] = ["/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools", "/dev/dxg"];

/// The device files of one card, or of all cards if the driver does not list this one, as with a MIG instance.
pub fn of_card(uuid: &str) -> Vec<PathBuf> {
    own_file(uuid).map_or_else(of_all_cards, |own| shared().chain([own]).collect())
}

pub fn of_all_cards() -> Vec<PathBuf> {
    files::entries(Path::new("/dev")).filter(|path| is_a_cards(path)).chain(shared()).collect()
}

/// `None` if the driver does not list the card.
pub(crate) fn own_file(uuid: &str) -> Option<PathBuf> {
    let descriptions = files::entries(Path::new(CARDS)).flat_map(|card| fs::read_to_string(card.join("information")));
    let mut own = descriptions.filter(|text| text.split_whitespace().any(|word| word == uuid));
    own.find_map(|text| limits::figure(&text, "Device Minor:")).map(|minor| format!("/dev/nvidia{minor}").into())
}

/// Whether none of the `shown` paths leads to a card other than `own`. The operator may have exposed one.
pub(crate) fn is_only_card<'a>(own: &Path, mut shown: impl Iterator<Item = &'a Path>) -> bool {
    shown.all(|path| path == own || !is_a_cards(path))
}

fn is_a_cards(path: &Path) -> bool {
    path.to_string_lossy().starts_with("/dev/nvidia") && !SHARED.map(Path::new).contains(&path)
}

fn shared() -> impl Iterator<Item = PathBuf> {
    // CUDA creates `/dev/nvidia-uvm` on first use with a setuid helper, which cannot work inside the sandbox.
    if Path::new(CARDS).exists() && !Path::new(SHARED[1]).exists() {
        let _ = photofinish_launcher::command("nvidia-modprobe").args(["-u", "-c=0"]).output();
    }
    SHARED.into_iter().map(PathBuf::from).filter(|path| path.exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_is_alone_unless_another_is_exposed() {
        let is_alone = |shown| is_only_card(Path::new("/dev/nvidia1"), ["/usr", shown].map(Path::new).into_iter());
        assert_eq!(["/dev/nvidia1", "/dev/nvidiactl", "/dev/nvidia0"].map(is_alone), [true, true, false]);
    }
}
