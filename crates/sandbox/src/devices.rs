//! The device files through which CUDA reaches a card.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{files, limits};

const CARDS: &str = "/proc/driver/nvidia/gpus";
/// Every CUDA program needs the first three. The last is all that WSL has.
const SHARED: [&str; 4] = ["/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools", "/dev/dxg"];

/// The device files of one card, or of all cards if the driver does not list this one, as with a MIG instance.
pub fn of_card(uuid: &str) -> Vec<PathBuf> {
    let descriptions = files::entries(Path::new(CARDS)).flat_map(|card| fs::read_to_string(card.join("information")));
    let mut own = descriptions.filter(|text| text.split_whitespace().any(|word| word == uuid));
    match own.find_map(|text| limits::figure(&text, "Device Minor:")) {
        Some(minor) => shared().chain([format!("/dev/nvidia{minor}").into()]).collect(),
        None => of_all_cards(),
    }
}

pub fn of_all_cards() -> Vec<PathBuf> {
    let shared: Vec<PathBuf> = shared().collect();
    let is_a_cards = |path: &PathBuf| path.to_string_lossy().starts_with("/dev/nvidia") && !shared.contains(path);
    files::entries(Path::new("/dev")).filter(is_a_cards).chain(shared.iter().cloned()).collect()
}

fn shared() -> impl Iterator<Item = PathBuf> {
    // CUDA creates `/dev/nvidia-uvm` on first use with a setuid helper, which cannot work inside the sandbox.
    if Path::new(CARDS).exists() && !Path::new(SHARED[1]).exists() {
        let _ = photofinish_launcher::command("nvidia-modprobe").args(["-u", "-c=0"]).output();
    }
    SHARED.into_iter().map(PathBuf::from).filter(|path| path.exists())
}
