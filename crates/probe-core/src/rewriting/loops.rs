//! Giving each loop of eval's code a way out, since the game waits for it.

/// Stands after the colon of a `for` or `while`.
pub const LOOP_BODY: char = '\0';
const WAY_OUT: &str = "if _is_late(): break";

pub struct Body {
    pub text: String,
    /// For each of its lines, the line of the code as it was written.
    pub written_lines: Vec<u32>,
}

/// Makes the way out the first statement of each loop. The lines are indented by tabs.
pub fn guarded(text: &str) -> Body {
    let indent_of = |line: &str| line.len() - line.trim_start_matches('\t').len();
    let (written, mut lines): (Vec<&str>, Vec<(String, u32)>) = (text.split('\n').collect(), Vec::new());
    for (place, line) in written.iter().enumerate() {
        let (number, mut indent, mut parts) = (place as u32 + 1, indent_of(line), line.split(LOOP_BODY));
        lines.extend(parts.next().map(|head| (head.into(), number)));
        for statements in parts.map(str::trim_start) {
            let next_line = || written[place + 1..].iter().find(|line| !line.trim().is_empty());
            indent =
                if statements.is_empty() { next_line().map_or(indent, |line| indent_of(line)) } else { indent + 1 };
            let added = [WAY_OUT, statements].into_iter().filter(|text| !text.is_empty());
            lines.extend(added.map(|text| ("\t".repeat(indent) + text, number)));
        }
    }
    let (lines, written_lines): (Vec<String>, _) = lines.into_iter().unzip();
    Body { text: lines.join("\n"), written_lines }
}
