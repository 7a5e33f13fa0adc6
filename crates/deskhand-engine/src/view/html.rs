//! The text of HTML on the clipboard, for programs that take no HTML.

/// The elements that stand on lines of their own.
const BLOCKS: [&str; 10] = ["p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"];
/// `&amp;` is last, so that what it gives is not replaced again.
const ENTITIES: [(&str, &str); 6] =
    [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&nbsp;", " "), ("&amp;", "&")];

pub fn plain_text(html: &str) -> String {
    let mut parts = html.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (tag, after) = part.split_once('>').unwrap_or(("", part));
        let name = tag.trim_end_matches('/').split_whitespace().next().unwrap_or_default().to_lowercase();
        match name.as_str() {
            "" => text.extend(["<", part]),
            "script" | "style" | "title" => {}
            "/td" | "/th" => text.extend(["\t", after]),
            "br" => text.extend(["\n", after]),
            name if BLOCKS.contains(&name.trim_start_matches('/')) && !text.ends_with('\n') => {
                text.extend(["\n", after])
            }
            _ => text += after,
        }
    }
    ENTITIES.iter().fold(text.replace("\t\n", "\n").trim().to_owned(), |text, (entity, character)| {
        text.replace(entity, character)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn tags_go_and_rows_stay_lines() {
        let html = "<style>b{}</style><p>1 &lt; <b>2</b> &amp;lt;</p><table><tr><td>a</td><td>b</td></tr></table>x < y";
        assert_eq!(super::plain_text(html), "1 < 2 &lt;\na\tb\nx < y");
        assert_eq!(super::plain_text("<p>one</p>x<p>y</p>"), "one\nx\ny");
    }
}
