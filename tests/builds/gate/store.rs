//! The gate on a store that is damaged, read-only or without its cache.

use super::{PIN, SHOP, Shop};
use crate::support::{Shared, Snapshot};
use std::path::Path;

static CLOSING_CHANGED: Shared<Snapshot> =
    Shared::new(|| Shop::with(SHOP, "/* an ending */", "System.gc();").0.snapshot());
static FLAG_BROKEN: Shared<Snapshot> = Shared::new(|| Shop::with(SHOP, "\"yes\"", "\"yep\"").0.snapshot());

/// Damages the largest file of one of the store's folders.
fn heals(folder: &str, damage: fn(&Path)) {
    let shop = Shop(CLOSING_CHANGED.restore());
    let files = shop.stored(folder);
    damage(files.iter().max_by_key(|file| file.metadata().unwrap().len()).unwrap());
    assert!(shop.gate().passes().ran.contains(&"closes".to_owned()));
    shop.gate().passes().after_running("");
}

fn lose(file: &Path) {
    std::fs::remove_file(file).unwrap();
}

fn cut_short(file: &Path) {
    std::fs::write(file, &std::fs::read(file).unwrap()[..9]).unwrap();
}

#[test]
fn it_heals_after_losing_set_ups() {
    heals("setup", lose);
}

#[test]
fn it_heals_after_losing_notes() {
    heals("notes", lose);
}

#[test]
fn it_heals_after_losing_code() {
    heals("code", lose);
}

#[test]
fn it_heals_after_set_ups_were_cut_short() {
    heals("setup", cut_short);
}

#[test]
fn it_heals_after_notes_were_cut_short() {
    heals("notes", cut_short);
}

#[test]
fn it_heals_after_tests_were_cut_short() {
    heals("tests", cut_short);
}

#[test]
fn it_heals_after_classes_were_cut_short() {
    heals("classes", cut_short);
}

#[test]
fn it_heals_after_its_format_file_was_cut_short() {
    heals("format", cut_short);
}

#[test]
fn a_store_that_stays_as_it_is_still_gates() {
    let shop = Shop(FLAG_BROKEN.restore());
    let stored = shop.stored("");
    shop.run("--affected --no-record", PIN, &[]).fails("keptFlag").after_running("keptFlag labelsFlag");
    assert_eq!(shop.stored(""), stored);
}

#[test]
fn nothing_that_safety_needs_lies_in_the_cache() {
    let shop = Shop(FLAG_BROKEN.restore());
    std::fs::remove_dir_all(shop.0.path("shop/.difa/cache")).unwrap();
    shop.gate().fails("keptFlag").after_running("keptFlag labelsFlag");
}
