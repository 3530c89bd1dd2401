//! The store, through its public interface.

use az::StrictAs;
use difa_model::*;
use difa_store::{Merge, State, Store, StoreError};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tempfile::TempDir;

fn new_store() -> (TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_or_create(folder.path()).unwrap();
    (folder, store)
}

/// A profile of one method of the class `a.C`, with rows in every table.
fn profile(seed: u64, build: Checksum) -> Profile {
    const SIZE: u32 = 12;
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let count = |random: &mut ChaCha8Rng| u64::MAX >> random.random_range(0..64);
    let pairs = |random: &mut ChaCha8Rng, ends: u32| {
        (0..ends).map(|to| PairCount { to, from: random.random_range(0..ends), count: count(random) }).collect()
    };
    let factored = |random: &mut ChaCha8Rng| {
        let unions = (1 + SIZE..40).map(|set| [random.random_range(0..set), random.random_range(0..set)]).collect();
        let counts = (0..SIZE).map(|to| SetCount { to, set: random.random_range(0..40), count: count(random) });
        Factored { counts: counts.collect(), sets: SetTable { elements: SIZE, unions } }
    };
    let mut profile = Profile::new(Names {
        classes: vec![ClassRef { name: "a.C".into(), checksum: build, is_test_code: false }],
        methods: vec![Method { class: 0, signature: "run()V".into() }],
        blocks: (0..SIZE.strict_as()).map(|offset| Block { method: 0, offset }).collect(),
        statements: (0..SIZE.strict_as()).map(|line| Statement { method: 0, place: Place::Line(line) }).collect(),
        variables: (0..SIZE).map(|slot| Variable::Local { method: 0, name: slot.to_string() }).collect(),
        callees: vec!["java.lang.Math.abs(I)I".into()],
    });
    for kind in ProfileTypes::collectable().iter() {
        let ends = profile.names.count(kind.ends()).strict_as::<u32>();
        let table = match kind.shape() {
            Shape::Singles => Table::Singles((0..ends).map(|to| Count { to, count: count(random) }).collect()),
            Shape::Pairs => Table::Pairs(pairs(random, ends)),
            Shape::Values => {
                let seen = |site| difa_model::SeenValue { method: 0, site, class: difa_model::ValueClass(3) };
                Table::Values(vec![seen(difa_model::ValueSite(7)), seen(difa_model::ValueSite::parameter(0))])
            }
            Shape::Chains | Shape::Groups => {
                Table::Lists((2..ends).map(|to| (to, vec![to - 2, to - 1], count(random))).collect())
            }
            _ => Table::Sets(factored(random)),
        };
        profile.set_table(kind, table);
    }
    profile.dependences = vec![Dependence { to: 3, from: 1, kind: DependenceKind::Control }];
    profile.untraced_calls = vec![UntracedCall { statement: 2, callee: 0, flow: 20, count: count(random) }];
    profile
}

fn class(build: Checksum) -> ClassInfo {
    let signature = "run()V".to_owned();
    let run = MethodInfo { signature, access: 0, checksum: build, checksum_with_debug_data: build, blocks: Vec::new() };
    ClassInfo { name: "a.C".into(), checksum: build, methods: vec![run], ..ClassInfo::default() }
}

/// Saves a test whose JVM, time and counts all follow from `seed`.
fn save(store: &Store, name: &str, seed: u64, build: Checksum) -> TestHeader {
    let header = TestHeader {
        jvm: seed,
        recorded_at: Duration::from_secs(seed),
        ..TestHeader::new(name, ProfileTypes::collectable())
    };
    store.save_class(&class(build)).unwrap();
    store.save_test(&header, &profile(seed, build)).unwrap();
    header
}

fn names(store: &Store) -> Vec<String> {
    store.list().unwrap().tests.into_iter().map(|test| test.header.name).collect()
}

fn packs(store: &Store) -> Vec<PathBuf> {
    std::fs::read_dir(store.path().join("tests")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn change(file: &Path, edit: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = std::fs::read(file).unwrap();
    edit(&mut bytes);
    std::fs::write(file, bytes).unwrap();
}

fn merge(sources: &[&Store], target: &Store, wanted: impl Fn(&str) -> bool) -> Result<(), StoreError> {
    let sources = sources.iter().copied().cloned().collect();
    Merge::check(sources, Some(target.clone()), false, wanted)?.write(target, || ())
}

#[test]
fn a_test_of_any_name_comes_back_as_it_was_saved() {
    let (_folder, store) = new_store();
    let long = "é".repeat(500);
    for (seed, name) in (0..).zip(["a", "A", "../up", ".hidden", "two\nlines", "", &long]) {
        let header = save(&store, name, seed, 1);
        store.save_output(name, &[0xff, seed.strict_as()]).unwrap();
        assert_eq!(store.header(name).unwrap(), header);
        assert_eq!(store.profile(name, ProfileTypes::collectable()).unwrap(), profile(seed, 1));
        assert_eq!(store.output(name).unwrap().unwrap(), [0xff, seed.strict_as()]);
    }
    assert_eq!(names(&store).len(), 7);
}

#[test]
fn changing_a_header_keeps_the_counts() {
    let (_folder, store) = new_store();
    save(&store, "a", 1, 1);
    store.update_header("a", |header| header.incomplete = Some("cut short".into())).unwrap();
    assert_eq!(store.list().unwrap().tests[0].state, State::Incomplete("cut short".into()));
    assert_eq!(store.profile("a", ProfileTypes::collectable()).unwrap(), profile(1, 1));
}

#[test]
fn a_later_build_makes_earlier_tests_stale() {
    let (_folder, store) = new_store();
    save(&store, "new", 2, 20);
    save(&store, "old", 1, 10);
    let states: Vec<_> = store.list().unwrap().tests.into_iter().map(|test| test.state).collect();
    assert_eq!(states, [State::Ok, State::Stale("a.C.run()V".into())]);
}

#[test]
fn only_a_store_of_a_known_version_opens() {
    let (folder, _) = new_store();
    let marker = folder.path().join("format");
    std::fs::write(&marker, "difa-profile store 3\n").unwrap();
    assert!(matches!(Store::open_or_create(folder.path()), Err(StoreError::Newer { version: 3, .. })));
    std::fs::write(&marker, "").unwrap();
    assert!(matches!(Store::open_or_create(folder.path()), Err(StoreError::DamagedMarker(_))));
    std::fs::rename(&marker, folder.path().join("notes.txt")).unwrap();
    assert!(matches!(Store::open(folder.path()), Err(StoreError::Missing(_))));
    assert!(matches!(Store::open_or_create(folder.path()), Err(StoreError::NotAStore(_))));
}

#[test]
fn a_newer_test_is_refused_and_not_called_damaged() {
    let (_folder, store) = new_store();
    save(&store, "a", 1, 1);
    change(&packs(&store)[0], |bytes| {
        let start = bytes.windows(5).position(|start| start == b"DIFA\x01").unwrap();
        let bytes = &mut bytes[start..];
        bytes[4] = 2;
        let table_end = 12 + 16 * usize::from(bytes[8]);
        let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[..table_end]);
        bytes[table_end..table_end + 8].copy_from_slice(&checksum.to_le_bytes());
    });
    assert!(matches!(store.list(), Err(StoreError::Newer { version: 2, .. })));
}

#[test]
fn any_corruption_is_reported_and_only_a_cut_hides_other_tests() {
    const TESTS: u64 = 60;
    let (folder, store) = new_store();
    (0..TESTS).for_each(|test| drop(save(&store, &test.to_string(), test, 1)));
    let pack = packs(&store).into_iter().max_by_key(|pack| pack.metadata().unwrap().len()).unwrap();
    let (sound, mut random) = (std::fs::read(&pack).unwrap(), ChaCha8Rng::seed_from_u64(0));
    for round in 0..120 {
        let (mut bytes, at) = (sound.clone(), random.random_range(0..sound.len()));
        match round % 3 {
            0 => bytes.truncate(at),
            1 => bytes[at % 96] ^= random.random_range(1..=255),
            _ => bytes[at] ^= 1 << random.random_range(0..8),
        }
        std::fs::write(&pack, bytes).unwrap();
        let store = Store::open(folder.path()).unwrap();
        let listing = store.list().unwrap();
        assert_eq!(listing.damaged.len(), 1, "round {round}");
        assert!(round % 3 == 0 || listing.tests.len() as u64 >= TESTS - 1, "round {round}");
        assert_eq!(store.remove_damaged(&listing).unwrap(), 1);
        store.compact().unwrap();
        let healed = store.list().unwrap();
        assert_eq!((healed.tests.len(), healed.damaged.len()), (listing.tests.len(), 0), "round {round}");
    }
}

#[test]
fn a_writer_that_is_killed_leaves_no_damage() {
    let (folder, store) = new_store();
    save(&store, "a", 1, 1);
    change(&packs(&store)[0], |bytes| bytes.extend(b"DIFR and then no more"));
    let store = Store::open(folder.path()).unwrap();
    assert!(store.list().unwrap().damaged.is_empty());
    save(&store, "a", 2, 1);
    assert_eq!(Store::open(folder.path()).unwrap().header("a").unwrap().jvm, 2);
}

#[test]
fn an_entry_may_grow_out_of_its_pack_and_shrink_back() {
    let (_folder, store) = new_store();
    let mut large = vec![0u8; 100_000];
    ChaCha8Rng::seed_from_u64(0).fill(&mut large[..]);
    for output in [&b"small"[..], &large, b"small again", &large] {
        store.save_output("a", output).unwrap();
        assert_eq!(store.output("a").unwrap().unwrap(), output);
    }
    store.remove_output("a").unwrap();
    store.compact().unwrap();
    assert_eq!(std::fs::read_dir(store.path().join("output")).unwrap().count(), 0);
}

#[test]
fn an_index_out_of_range_is_damage() {
    let (_folder, store) = new_store();
    let mut wrong = profile(1, 1);
    let mut slices = wrong.take_sets(ProfileType::Slicep);
    slices.counts[0].set = 1_000;
    wrong.set_table(ProfileType::Slicep, Table::Sets(slices));
    store.save_test(&TestHeader::new("a", ProfileTypes::collectable()), &wrong).unwrap();
    assert!(matches!(store.profile("a", ProfileTypes::collectable()), Err(StoreError::DamagedTest { .. })));
}

#[test]
fn writers_share_a_new_store_and_readers_see_only_whole_tests() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("new");
    std::thread::scope(|scope| {
        for writer in 0..6 {
            scope.spawn(move || {
                let store = Store::open_or_create(path).unwrap();
                for round in 0..20 {
                    save(&store, "shared", writer, 1);
                    save(&store, &format!("{writer} {round}"), writer, 1);
                    assert!(store.list().unwrap().damaged.is_empty());
                    store.compact().unwrap();
                }
            });
        }
    });
    let store = Store::open(path).unwrap();
    assert_eq!(names(&store).len(), 6 * 20 + 1);
    assert_eq!(
        store.profile("shared", ProfileTypes::collectable()).unwrap(),
        profile(store.header("shared").unwrap().jvm, 1)
    );
}

#[test]
fn a_merge_brings_the_latest_records_with_all_that_belongs_to_them() {
    let [(_a, first), (_b, second), (_c, target)] = [new_store(), new_store(), new_store()];
    let setup = Setup { jvm: 1, kind: SetupKind::BetweenTests, scope: String::new(), methods: Vec::new() };
    first.save_setup(std::slice::from_ref(&setup)).unwrap();
    save(&first, "both", 9, 1);
    first.save_output("both", b"later").unwrap();
    save(&second, "both", 2, 1);
    second.save_output("both", b"earlier").unwrap();
    save(&second, "kept", 3, 1);
    save(&second, "unwanted", 4, 1);
    merge(&[&first, &second], &target, |name| name != "unwanted").unwrap();
    merge(&[&second], &target, |name| name != "unwanted").unwrap();
    assert_eq!(names(&target), ["both", "kept"]);
    assert_eq!(target.profile("both", ProfileTypes::collectable()).unwrap(), profile(9, 1));
    assert_eq!(target.output("both").unwrap().unwrap(), b"later");
    assert_eq!((target.class(1).unwrap(), target.setup().unwrap()), (class(1), vec![setup]));
}

#[test]
fn a_merge_names_the_difference_and_changes_nothing() {
    let [(_a, first), (_b, second), (_c, target)] = [new_store(), new_store(), new_store()];
    let refusal = || merge(&[&first, &second], &target, |_| true).unwrap_err().to_string();
    save(&first, "a", 1, 1);
    save(&second, "b", 2, 2);
    assert!(refusal().contains("different builds of the class a.C"));
    second.update_header("b", |header| header.rules_version += 1).unwrap();
    assert!(refusal().contains("counting rules"));
    second.update_header("b", |header| header.types = ProfileType::Bb.into()).unwrap();
    assert!(refusal().contains("the second has bb;"));
    assert!(names(&target).is_empty());
}

#[test]
fn a_cached_value_is_only_found_whole_and_under_its_key() {
    let (folder, store) = new_store();
    store.save_in_cache("squares", 7, &vec![1u32, 4, 9]);
    assert_eq!(store.cached::<Vec<u32>>("squares", 7), Some(vec![1, 4, 9]));
    assert_eq!(store.cached::<Vec<u32>>("squares", 8), None);
    assert_eq!(store.cached::<Vec<u32>>("cubes", 7), None);
    let path = folder.path().join("cache/squares");
    let mut bytes = std::fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(path, bytes).unwrap();
    assert_eq!(store.cached::<Vec<u32>>("squares", 7), None);
}

#[test]
fn the_tests_of_a_cached_value_can_be_read_until_it_is_saved_again() {
    let (_folder, store) = new_store();
    let [recorded_at, dropped_at] = ["replaced", "dropped"].map(|name| save(&store, name, 1, 1).recorded_at);
    store.save_in_cache("sums", 7, &0);
    for seed in [2, 3] {
        save(&store, "replaced", seed, 1);
    }
    store.remove_test("dropped").unwrap();
    let earlier = |test, time| store.profile_when_cached("sums", test, time, ProfileTypes::collectable());
    assert_eq!(earlier("replaced", recorded_at), Some(profile(1, 1)));
    assert_eq!(earlier("dropped", dropped_at), Some(profile(1, 1)));
    assert_eq!(earlier("replaced", recorded_at + Duration::from_secs(1)), None);
    store.save_in_cache("sums", 7, &0);
    assert_eq!(earlier("replaced", recorded_at), None);
}

#[test]
fn a_test_that_counted_nothing_takes_no_rows_away() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_or_create(folder.path()).unwrap();
    save(&store, "known", 1, 1);
    for (name, rows, reason) in [
        ("known", profile(1, 1), "it died; the rows are those of an earlier run"),
        ("new", Profile::default(), "it died"),
    ] {
        let header = TestHeader::new(name, ProfileTypes::FULL);
        let header = TestHeader { outcome: Outcome::Crash, incomplete: Some("it died".into()), ..header };
        assert_eq!(store.save_without_rows(&header).unwrap().as_deref(), Some(reason));
        let stored = store.header(name).unwrap();
        assert_eq!((stored.outcome, stored.incomplete.as_deref()), (Outcome::Crash, Some(reason)));
        assert_eq!(store.profile(name, ProfileTypes::collectable()).unwrap(), rows);
    }
}

#[test]
fn a_copy_changes_without_its_original() {
    let ((_folder, store), other) = (new_store(), tempfile::tempdir().unwrap());
    save(&store, "a", 1, 1);
    let copy = store.copy_to(&other.path().join("copy")).unwrap();
    assert!(copy.is_intact("a") && !copy.path().join(".lock").exists());
    copy.remove_test("a").unwrap();
    save(&copy, "b", 2, 1);
    assert_eq!(names(&store), ["a"]);
    assert_eq!(names(&copy), ["b"]);
}
