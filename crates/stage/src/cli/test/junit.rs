//! The JUnit report.

use super::{Case, printable};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io;

pub fn report(cases: &[Case]) -> io::Result<Vec<u8>> {
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    let (tests, failures) =
        (cases.len().to_string(), cases.iter().filter(|case| case.result.is_err()).count().to_string());
    let counts = [("name", "stage"), ("tests", &tests), ("failures", &failures)];
    let write_case = |writer: &mut Writer<Vec<u8>>, case: &Case| {
        let (name, time) = (printable(&case.file.display().to_string()), format!("{:.3}", case.seconds));
        let element = writer.create_element("testcase").with_attributes([
            ("classname", "scenario"),
            ("name", &name),
            ("time", &time),
        ]);
        let Err(failure) = &case.result else { return element.write_empty().map(drop) };
        let message = printable(&failure.message);
        let first_line = [("message", message.lines().next().unwrap_or_default())];
        element
            .write_inner_content(|writer| {
                writer
                    .create_element("failure")
                    .with_attributes(first_line)
                    .write_text_content(BytesText::new(&message))
                    .map(drop)
            })
            .map(drop)
    };
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").with_attributes(counts).write_inner_content(|writer| {
        let suite = writer.create_element("testsuite").with_attributes(counts);
        suite.write_inner_content(|writer| cases.iter().try_for_each(|case| write_case(writer, case))).map(drop)
    })?;
    Ok(writer.into_inner())
}
