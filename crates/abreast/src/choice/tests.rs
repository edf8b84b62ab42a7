//! The choice of kernel, seen through kernels that only keep count.

use std::time::Duration;

use super::costs::{Cost, Costs, choose, expected_costs, fastest, plausible};
use super::plan::Purpose;
use super::timing::{SERIES_AT_KIB, Timing};
use super::trials::{SAMPLES, with_system_clock};
use crate::hashes::Family;
use crate::kernel::pretend::{CALLS, FAMILY, TIME};
use crate::kernel::{Cpu, Kernel, MAX_LANES};
use crate::{Algorithm, Backend, Engine, Hasher};

/// The choices for 1, 8 and 64 messages after a series of trials, if it gave any. Each reading of
/// the clock takes 20 ns, and shows what `distort` makes of the true time.
fn choices_by_clock(distort: impl Fn(u64) -> u64) -> Option<[&'static str; 3]> {
    let clock = || {
        TIME.set(TIME.get() + 20);
        Duration::from_nanos(distort(TIME.get()))
    };
    let timing = Timing::new(MAX_LANES);
    CALLS.set(0);
    timing.add_series(FAMILY.kernels, FAMILY.kernels.iter(), &clock);
    assert!(CALLS.get() <= 2 * 3 * SAMPLES, "two calls a sample for each plausible kernel");
    timing
        .table(Purpose::Messages)
        .map(|table| [1, 8, 64].map(|live| table.kernel(FAMILY.kernels, live).name()))
}

#[test]
fn timing_finds_a_plausible_kernel_that_is_slightly_faster() {
    assert_eq!(choices_by_clock(|time| time), Some(["one", "eight", "sixteen"]));
}

#[test]
fn a_few_interruptions_do_not_change_the_choice() {
    let interrupted = |time| time + time / 100_000 * 4_000_000 + time / 70_000 * 5000;
    assert_eq!(choices_by_clock(interrupted), Some(["one", "eight", "sixteen"]));
}

#[test]
fn a_kernel_that_measures_slower_is_never_taken() {
    let expected = expected_costs(FAMILY.kernels.iter(), Cpu::Other);
    for (speed_up, choice) in [(0.85, "eight"), (0.99, "eight"), (1.01, "eight"), (1.02, "sixteen")]
    {
        let [one, eight, sixteen, _] = expected[..] else { panic!("there are four kernels") };
        let measured = [one, eight, Cost { time: 2.0 * eight.time / speed_up, ..sixteen }];
        assert_eq!(choose(&expected, &measured, Cpu::Other)[63].kernel.name(), choice);
    }
}

#[test]
fn a_frozen_or_coarse_clock_times_nothing() {
    for tick in [u64::MAX, 1_000_000, 1000] {
        assert_eq!(choices_by_clock(|time| time / tick * tick), None, "ticks of {tick} ns");
        assert_eq!(CALLS.get(), 0);
    }
}

#[test]
fn senseless_readings_are_ignored() {
    TIME.set(0);
    assert_eq!(choices_by_clock(|time| time.min(1000)), None, "a clock that stops");
    assert_eq!(choices_by_clock(|time| u64::MAX - time), None, "one that runs backwards");
    assert_eq!(choices_by_clock(|time| time / 20), None, "one that crawls");
}

/// The test runs itself in child processes, since the environment is the whole process's.
#[test]
fn the_environment_can_turn_timing_off() {
    if let Ok(expected) = std::env::var("ABREAST_TEST_CLOCK") {
        let mut clock = "unread";
        with_system_clock(|_| clock = "read");
        return assert_eq!(clock, expected);
    }
    for (setting, clock) in [("off", "unread"), ("No", "unread"), ("0", "unread"), ("on", "read")] {
        let child = std::process::Command::new(std::env::current_exe().unwrap())
            .arg("the_environment_can_turn_timing_off")
            .envs([("ABREAST_TIMING", setting), ("ABREAST_TEST_CLOCK", clock)])
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&child.stdout).contains("ok. 1 passed"), "{setting}");
    }
}

#[test]
fn trials_wait_for_work_and_come_to_an_end() {
    let timing = Timing::new(MAX_LANES);
    let due_at_mib: Vec<_> = (1..=4096).filter(|_| timing.count_work(1 << 20)).collect();
    assert_eq!(due_at_mib, SERIES_AT_KIB.map(|kib| kib / 1024));
    assert!(Timing::new(1).count_work(usize::MAX));
}

/// Whether `work`, in which 64 MiB are hashed, is counted towards the trials of (a lone message, a batch).
fn is_counted(has_timing: bool, work: impl Fn(Engine, &[u8])) -> (bool, bool) {
    let family = Box::leak(Box::new(Family::new(FAMILY.framing, 16, FAMILY.kernels)));
    let engine = Engine::of_family(Algorithm::Md5, family);
    work(if has_timing { engine } else { engine.without_timing() }, &vec![0; 1 << 20]);
    let choices = family.choices.get(engine.backend(), true);
    let is_past_first = |kib: usize| kib >= SERIES_AT_KIB[0];
    (is_past_first(choices.alone.work_kib()), is_past_first(choices.together.work_kib()))
}

#[test]
fn all_work_leads_to_trials_unless_timing_is_off() {
    let alone = |engine, mib: &[u8]| {
        let mut hasher = Hasher::new(engine);
        for _ in 0..64 {
            hasher.update(mib);
        }
    };
    let batch = |engine, mib: &[u8]| assert_eq!(crate::hash_many(engine, &[mib; 64]).len(), 64);
    let streams = |engine, mib: &[u8]| {
        Hasher::update_many(vec![Hasher::new(engine); 64].iter_mut().map(|hasher| (hasher, mib)));
    };
    let macs = |engine, mib: &[u8]| assert!(crate::hmac_many(engine, &["key"], &[mib; 64]).is_ok());
    for is_on in [true, false] {
        assert_eq!(is_counted(is_on, alone), (is_on, false));
        assert_eq!(is_counted(is_on, batch), (false, is_on));
        assert_eq!(is_counted(is_on, streams), (false, is_on));
        assert_eq!(is_counted(is_on, macs), (false, is_on));
    }
}

/// What to expect on a CPU with that backend, whether or not this one has it.
fn expected_on(algorithm: Algorithm, (backend, has_sha): (Backend, bool), cpu: Cpu) -> Costs {
    let kernels = algorithm.family().kernels.iter().filter(move |kernel| {
        backend.includes(kernel.backend()) && (has_sha || !kernel.uses_sha_instructions())
    });
    expected_costs(kernels, cpu)
}

fn every_instruction_set() -> impl Iterator<Item = (Backend, bool)> {
    Backend::ALL.iter().flat_map(|&backend| [(backend, false), (backend, true)])
}

#[test]
fn few_kernels_are_timed() {
    for &algorithm in Algorithm::ALL {
        for set in every_instruction_set() {
            for cpu in [Cpu::IceLake, Cpu::Zen5, Cpu::Other] {
                let expected = expected_on(algorithm, set, cpu);
                assert!((1..=3).contains(&plausible(&expected, 1).len()), "{algorithm} on {set:?}");
                assert!(plausible(&expected, MAX_LANES).len() <= 6, "{algorithm} on {set:?}");
            }
        }
    }
}

/// The choice for a large batch, if `rival` is measured to be `speed_up` times as fast as the fixed
/// preference and all other kernels are as fast as expected.
fn choice_after_win(expected: &[Cost], rival: &Kernel, speed_up: f32, cpu: Cpu) -> &'static Kernel {
    let preferred = fastest(expected, MAX_LANES).unwrap();
    let time = preferred.time * rival.lanes() as f32 / preferred.kernel.lanes() as f32 / speed_up;
    let measure = |cost: &Cost| {
        if cost.kernel.name() == rival.name() { Cost { time, ..*cost } } else { *cost }
    };
    let measured: Vec<_> = expected.iter().map(measure).collect();
    choose(expected, &measured, cpu)[MAX_LANES - 1].kernel
}

#[test]
fn only_a_large_gain_on_long_messages_is_worth_the_short_entry_point() {
    for &algorithm in Algorithm::ALL {
        for set in every_instruction_set() {
            for cpu in [Cpu::IceLake, Cpu::Zen5, Cpu::Other] {
                let expected = expected_on(algorithm, set, cpu);
                let preferred = fastest(&expected, MAX_LANES).unwrap().kernel;
                for Cost { kernel: rival, .. } in plausible(&expected, MAX_LANES) {
                    let loses_entry = preferred.short.is_some() && rival.short.is_none();
                    let after_small_win = if loses_entry { preferred } else { rival };
                    assert_eq!(
                        [1.1, 1.3].map(|gain| choice_after_win(&expected, rival, gain, Cpu::Other).name()),
                        [after_small_win.name(), rival.name()],
                        "{algorithm} on {set:?}"
                    );
                }
            }
        }
    }
}

#[cfg(x86)]
#[test]
fn only_a_large_gain_on_long_messages_takes_loops_from_vector_lanes() {
    let expected = expected_on(Algorithm::Sha1, (Backend::Avx2, true), Cpu::Other);
    let vector = fastest(&expected, MAX_LANES).unwrap();
    let sha = *expected.iter().find(|cost| cost.kernel.name() == "sha-x3").unwrap();
    for (gain, choices) in [(1.1, ["sha-x3", "avx2"]), (1.2, ["sha-x3", "sha-x3"])] {
        let measured =
            Costs::from_iter([vector, Cost { time: vector.time * 3.0 / 8.0 / gain, ..sha }]);
        let for_all =
            |costs: Costs| choose(&expected, &costs, Cpu::Other)[MAX_LANES - 1].kernel.name();
        assert_eq!([measured.clone(), super::costs::in_loops(measured)].map(for_all), choices);
    }
}

#[cfg(x86)]
#[test]
fn a_slow_moment_does_not_cost_zen5_its_second_vector() {
    for algorithm in [Algorithm::Sha1, Algorithm::Sha256, Algorithm::Sha512] {
        let expected = expected_on(algorithm, (Backend::Avx512, true), Cpu::Zen5);
        let one_vector =
            expected.iter().find(|cost| cost.kernel.name() == "avx512").unwrap().kernel;
        let choice = |gain| choice_after_win(&expected, one_vector, gain, Cpu::Zen5).name();
        assert_eq!([1.1, 1.3].map(choice), ["avx512-x2", "avx512"]);
    }
}

#[cfg(x86)]
#[test]
fn four_short_md5_messages_take_one_group_on_zen5() {
    let (all, table) =
        (Engine::new(Algorithm::Md5).family().kernels, Box::new(super::cache::Table::new()));
    let expected = expected_on(Algorithm::Md5, (Backend::Avx512, true), Cpu::Zen5);
    table.fill(all, &choose(&expected, &[], Cpu::Zen5));
    let plan = super::Plan::Fastest(Box::leak(table), all);
    assert_eq!([3, 4].map(|count| plan.kernel(count).name()), ["portable-x3"; 2]);
    assert_eq!(
        [3, 4].map(|count| plan.kernel_for_one_block(count).name()),
        ["portable-x3", "avx512"]
    );
}

/// Timing chooses only among the expected costs, so no reading can bring a table back.
#[test]
fn tables_are_the_last_resort() {
    for set @ (backend, _) in every_instruction_set() {
        let expected = expected_on(Algorithm::Whirlpool, set, Cpu::Other);
        let has_choice = cfg!(x86) && backend.includes(Backend::Avx2);
        assert_eq!(expected.iter().any(|cost| cost.kernel.name() == "table"), !has_choice);
    }
}

#[cfg(x86)]
#[test]
fn the_fixed_preference_has_the_measured_winners() {
    use Algorithm::*;
    let preference = |algorithm, set, cpu| {
        let costs = choose(&expected_on(algorithm, set, cpu), &[], cpu);
        [1, 64].map(|live| costs[live - 1].kernel.name())
    };
    for (algorithm, zen3, ice_lake, zen5) in [
        (Md5, ["bmi", "avx2-x3"], ["avx512-solo", "avx512-x2"], ["bmi", "avx512-x4"]),
        #[cfg(feature = "blake2")]
        (Blake2b, ["portable", "avx2"], ["avx512-solo", "avx512"], ["portable", "avx512"]),
        (Ripemd160, ["bmi", "avx2"], ["bmi", "avx512"], ["bmi", "avx512-x2"]),
        (Sha1, ["sha", "avx2"], ["sha", "avx512"], ["sha", "avx512-x2"]),
        (Sha256, ["sha", "sha-x3"], ["sha", "avx512"], ["sha", "avx512-x2"]),
        (Sha512, ["avx2-4sms", "avx2"], ["avx512-duo", "avx512"], ["avx512-8sms", "avx512-x2"]),
        (Whirlpool, ["avx2", "avx2-x2"], ["gfni", "gfni-x4"], ["gfni", "gfni-x4"]),
    ] {
        assert_eq!(preference(algorithm, (Backend::Avx2, true), Cpu::Other), zen3);
        assert_eq!(preference(algorithm, (Backend::Avx512, true), Cpu::IceLake), ice_lake);
        assert_eq!(preference(algorithm, (Backend::Avx512, true), Cpu::Zen5), zen5);

        // A virtual machine may hide that it is a Zen 5. Timing must then find the winners.
        let timed = plausible(&expected_on(algorithm, (Backend::Avx512, true), Cpu::Other), 64);
        for winner in zen5 {
            assert!(timed.iter().any(|cost| cost.kernel.name() == winner), "{algorithm} {winner}");
        }
    }
    for (cpu, for_eight) in [(Cpu::IceLake, "avx512"), (Cpu::Zen5, "sha-x3")] {
        let costs = choose(&expected_on(Sha256, (Backend::Avx512, true), cpu), &[], cpu);
        assert_eq!(costs[7].kernel.name(), for_eight);
    }
    assert_eq!(preference(Sha256, (Backend::Avx2, false), Cpu::Other), ["avx2-8sms", "avx2"]);
}
