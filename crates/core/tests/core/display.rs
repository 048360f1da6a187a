use photofinish_core::display::{interval, pair, precise, quantity, resolution, speedup, time_taken};
use photofinish_core::report::escape_markdown;
use photofinish_core::text;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn speedups_are_written_as_the_interface_says() {
    for (value, shown) in [
        (7.16, "×7.2"),
        (2.0, "×2.0"),
        (9.96, "×10"),
        (16.4, "×16"),
        (2951.0, "×3,000"),
        (1_234_567.0, "×1,200,000"),
        (1.04, "+4%"),
        (1.0096, "+1%"),
        (1.003, "+0.3%"),
        (0.9999, "0.0%"),
        (0.88, "−12%"),
        (0.5, "×2.0 slower"),
        (1.0 / 2.4, "×2.4 slower"),
    ] {
        assert_eq!(speedup(value, "ns"), shown);
    }
    assert_eq!(speedup(0.25, "B/s"), "×4.0 worse");
    assert_eq!(interval([0.25, 0.27], "ns"), "×3.7 to ×4.0 slower");
    assert_eq!(interval([0.98, 1.03], "ns"), "−2% to +3%");
    assert_eq!(resolution([1.0 / 1.07, 1.07]), "±7%");
}

#[test]
fn quantities_carry_at_most_one_decimal() {
    for (value, unit, shown) in [
        (502_600_000.0, "ns", "502.6 ms"),
        (282_000_000.0, "ns", "282 ms"),
        (1_700_000_000.0, "ns", "1.7 s"),
        (999_960.0, "ns", "1 ms"),
        (12.34, "ns", "12.3 ns"),
        (7200e9, "ns", "7200 s"),
        (1.25e9, "B/s", "1.2 GB/s"),
        (1536.0, "B", "1.5 KiB"),
        (4.078, "", "4.08"),
        (12_345_678.9, "ops/s", "12.3 M ops/s"),
        (-250_000.0, "", "-250 k"),
        (98_765.0, "instructions", "98765 instructions"),
        (512.0, "MB/s", "512 MB/s"),
        (23_456.0, "MB/s", "23.5 GB/s"),
        (3072.0, "KiB", "3.00 MiB"),
        (4.2e9, "bytes/sec", "4.20 GB/sec"),
    ] {
        assert_eq!(quantity(value, unit), shown);
    }
}

#[test]
fn neighbouring_values_get_the_digits_that_tell_them_apart() {
    assert_eq!([1.08e6, 1.12e6, 502.64e6].map(|ns| precise(ns, "ns")), ["1.08 ms", "1.12 ms", "502.6 ms"]);
    assert_eq!(pair(12_310_000.0, 12_340_000.0, "ops/s"), ["12.31 M ops/s", "12.34 M ops/s"]);
}

#[test]
fn a_percentage_is_explained_as_time_taken() {
    let explained = [0.75, 1.25, 0.4, 3.0, 1.0].map(time_taken);
    assert_eq!(
        explained.each_ref().map(Option::as_deref),
        [Some("takes 33% longer"), Some("takes 20% less time"), None, None, None]
    );
}

#[test]
fn users_text_cannot_become_markdown_or_drive_a_terminal() {
    assert_eq!(escape_markdown("a|b [x](y) <i> @all\n#1"), r"a\|b \[x\](y) &lt;i&gt; @&#8288;all\\n\#&#8288;1");
    assert_eq!(text::printable("\x1b[31mred\x1b[0m\r\nnul\0"), "red\nnul\u{fffd}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn cut_text_keeps_to_its_limit(text in "(?s).{0,40}", limit in 1_usize..30) {
        prop_assert!(text::shorten(&text, limit).chars().count() <= limit);
        let tail = text::tail(&text, limit);
        prop_assert!(tail.len() <= limit && text.ends_with(tail));
    }

    #[test]
    fn the_ratio_of_two_shown_times_is_the_shown_figure(base in 1.0..1e11_f64, logarithm in -3.0..3.0_f64) {
        let nanoseconds = |shown: String| {
            let (number, unit) = shown.split_once(' ').unwrap();
            number.parse::<f64>().unwrap() * 1000_f64.powi(["ns", "µs", "ms", "s"].iter().position(|x| *x == unit).unwrap() as i32)
        };
        let exact = logarithm.powi(3).exp().clamp(0.01, 100.0);
        let [before, after] = pair(base, base / exact, "ns").map(nanoseconds);
        prop_assert_eq!(speedup(before / after, "ns"), speedup(exact, "ns"));
    }

    #[test]
    fn a_large_speedup_is_shown_within_five_percent(value in 2.0..1e9_f64) {
        let shown: f64 = speedup(value, "ns").replace(['×', ','], "").parse().unwrap();
        prop_assert!((shown / value - 1.0).abs() <= 0.05);
    }
}
