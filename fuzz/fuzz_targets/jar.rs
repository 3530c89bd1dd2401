#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    difa_fuzz::jar(bytes);
});
