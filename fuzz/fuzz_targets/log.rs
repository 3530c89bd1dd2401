#![no_main]

// The fuzzer's own hook would abort on a panic that the recorder catches and reports. One that escapes still aborts.
libfuzzer_sys::fuzz_target!(init: std::panic::set_hook(Box::new(|_| {})), |bytes: &[u8]| { difa_fuzz::log(bytes); });
