//! The cases file: a benchmark's name, unit and repeats on each line.

use std::str::FromStr;

use crate::{Routine, Unit};

const FILE: &str = "cases.txt";

/// One benchmark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case<U = Unit> {
    pub name: String,
    pub unit: U,
    pub repeats: u32,
}

impl Case {
    /// Sets up, and returns the call to time.
    pub fn routine(&self) -> Routine {
        self.unit.repeated(self.repeats)
    }
}

/// Reads `cases.txt` in the current directory.
pub fn read_cases<U: FromStr<Err = String>>() -> Result<Vec<Case<U>>, String> {
    let text = std::fs::read_to_string(FILE).map_err(|error| format!("cannot read {FILE}: {error}"))?;
    parse(&text)
}

fn parse<U: FromStr<Err = String>>(text: &str) -> Result<Vec<Case<U>>, String> {
    (1_usize..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
        .map(|(number, line)| parse_line(line).map_err(|error| format!("{FILE}, line {number}: {error}")))
        .collect()
}

fn parse_line<U: FromStr<Err = String>>(line: &str) -> Result<Case<U>, String> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let [name, unit, repeats] = words[..] else {
        return Err("expected a name, a unit and a number of repeats".to_owned());
    };
    let repeats = repeats.parse().map_err(|_| format!("{repeats:?} is not a number of repeats"))?;
    Ok(Case { name: name.to_owned(), unit: unit.parse()?, repeats })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_case_from_each_line() {
        let case = |name: &str, unit, repeats| Case { name: name.to_owned(), unit, repeats };
        let expected = vec![case("a", Unit::Copy, 100), case("b", Unit::Multiply, 8)];
        assert_eq!(parse("a copy 100\n\nb multiply 8\n"), Ok(expected));
    }

    #[test]
    fn names_the_wrong_line() {
        for line in ["b copy", "b copy 1 2", "b copy many", "b juggle 1"] {
            let error = parse::<Unit>(&format!("a copy 1\n{line}")).unwrap_err();
            assert!(error.contains("line 2"), "{error}");
        }
    }
}
