use photofinish_suite::indexing::Selection;

#[test]
fn a_selection_picks_what_numpy_would() {
    // The elements of a 4 × 5 array are numbered 0 to 19.
    for (text, expected) in [
        ("0, 0", vec![0]),
        ("-1", vec![15, 16, 17, 18, 19]),
        ("::2, 1:-1:2", vec![1, 3, 11, 13]),
        ("[1:99, 4]", vec![9, 14, 19]),
        (":2, ::4", vec![0, 4, 5, 9]),
    ] {
        let selection = Selection::parse(text, &[4, 5]).unwrap();
        let [rows, columns] = &selection.bounds()[..] else { panic!() };
        let boxed = rows.clone().flat_map(|row| columns.clone().map(move |column| (row * 5 + column) as u8)).collect();
        assert_eq!((selection.pick(boxed), selection.count()), (expected.clone(), expected.len() as u64), "{text}");
    }
    for bad in ["4", "-5", "2:2", "::0", "::-1", "a", "0,0,0", "1:2:3:4"] {
        assert!(Selection::parse(bad, &[4, 5]).is_err(), "{bad}");
    }
}
