use stage_home::path_hash;

#[test]
fn receipts_are_found_under_the_names_that_the_first_release_gave_them() {
    for (path, name) in [
        ("/home/ada/.claude.json", 0xf1b645e45a2f926c),
        ("/Users/Zoë/Library/Application Support/Code/User/mcp.json", 0x865c7a8518322bbd),
        ("/home/ada/./work//../.codex/config.toml", 0x612ee34037956ba),
    ] {
        assert_eq!(path_hash(path.as_ref()), name, "{path}");
    }
}
