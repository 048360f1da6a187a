//! Tells whether a benchmark's own function has changed, from the source text of the call that adds it.

use std::panic::Location;
use std::{env, fs};

/// The call's hash and its lines. `None` if the source file is not available, as for an installed program.
pub(crate) fn of_call_at(location: &Location<'_>) -> Option<(String, String)> {
    // The path is relative to the workspace's root, but cargo runs a benchmark in its package's directory.
    let directory = env::current_dir().ok()?;
    let source = directory.ancestors().find_map(|root| fs::read_to_string(root.join(location.file())).ok())?;
    let lines = source.split_inclusive('\n').skip(location.line() as usize - 1);
    let (mut line_breaks, letters) = (0, lines.clone().flat_map(str::chars).skip(location.column() as usize - 1));
    let code = last_arguments(letters.inspect(|letter| line_breaks += usize::from(*letter == '\n')))?;
    // FNV-1a, since the standard hasher can change between the compilers that build base and head.
    let hash = code
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    Some((format!("{hash:016x}"), lines.take(line_breaks + 1).collect()))
}

/// A call's arguments after the first, which is the name, without spaces, commas and line comments.
fn last_arguments(text: impl Iterator<Item = char>) -> Option<String> {
    let mut text = text.skip_while(|letter| *letter != '(').peekable();
    let (mut code, mut depth, mut is_past_name) = (String::new(), 0_u32, false);
    while let Some(letter) = text.next() {
        match letter {
            '/' if text.peek() == Some(&'/') => drop(text.find(|letter| *letter == '\n')),
            '"' => {
                while let Some(quoted) = text.next().filter(|quoted| *quoted != '"') {
                    code.push(quoted);
                    code.extend(text.next_if(|_| quoted == '\\'));
                }
            }
            ',' if depth == 1 && !is_past_name => (code, is_past_name) = (String::new(), true),
            ')' if depth == 1 => return Some(code),
            ',' => {}
            _ if letter.is_whitespace() => {}
            _ => {
                depth =
                    depth.checked_add_signed(i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter)))?;
                let is_opening = code.chars().nth_back(1) != Some('\'');
                code.push(letter);
                // The bracket in a literal such as '(' opens nothing.
                if let Some(quoted) = text.next_if(|next| letter == '\'' && "()[]{}\"".contains(*next) && is_opening) {
                    code.extend([quoted].into_iter().chain(text.next_if_eq(&'\'')));
                }
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_code_counts() {
        let code = |text: &str| super::last_arguments(text.chars());
        let plain = code(r#"add("a", |b| b.iter(|| f(")", ')', 1))); next()"#);
        assert_eq!(plain.as_deref(), Some("|b|b.iter(||f()')'1))"));
        assert_eq!(code("add(\n  format!(\"{}, b\", 1),\n  // why (\n  |b| b.iter(|| f(\")\", ')', 1)),\n);"), plain);
        assert_ne!(code(r#"add("a", |b| b.iter(|| f(")", ')', 2)))"#), plain);
    }
}
