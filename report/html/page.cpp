#include "report/html/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/version.hpp"

namespace sfpusim::html {
namespace {

constexpr std::string_view style = R"(
:root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1b2028;--dim:#596273;--rule:#e1e5eb;--good:#116b38;
--good-back:#dcf4e4;--bad:#b0201a;--bad-back:#fde4e1;--c0:#2467d1;--c1:#dd6410;--c2:#0b9170;--c3:#a344c4;--c4:#a98500;
--c5:#d23c77;--c6:#1193b8;--c7:#77624d;--wary:#7a5200;--wary-back:#fcefc7}
@media (prefers-color-scheme:dark){:root{--page:#101318;--card:#191d25;--ink:#e6e9ef;--dim:#9ba5b5;--rule:#2d333f;
--good:#72dd9b;--good-back:#143523;--bad:#ff9b92;--bad-back:#451c1a;--c0:#68a4ff;--c1:#ffa04f;--c2:#40cfa4;
--c3:#d590ef;--c4:#e3c648;--c5:#fb82b1;--c6:#56cdee;--c7:#bfa98f;--wary:#f0cb6a;--wary-back:#40330f}}
*{box-sizing:border-box}
body{margin:0 auto;max-width:1240px;padding:28px 20px;background:var(--page);color:var(--ink);
font:15px/1.5 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif;overflow-wrap:anywhere}
h1{margin:0;font-size:26px;line-height:1.25}h2{margin:0 0 4px;font-size:18px}h3{margin:16px 0 4px;font-size:15px}
p,ul{margin:6px 0}ul{padding-left:20px}li{margin:3px 0}
header span{display:block}header p,footer,.note{color:var(--dim)}footer,.note{font-size:13px}footer{margin-top:16px}
code{font:.92em ui-monospace,Menlo,Consolas,monospace}
section{margin-top:16px;padding:16px 20px;background:var(--card);border:1px solid var(--rule);border-radius:10px}
.scroll{overflow-x:auto;margin:8px 0}
table{width:100%;border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums}
th,td{padding:5px 8px;border-top:1px solid var(--rule);text-align:left;vertical-align:top;white-space:nowrap}
th{border-top:0;color:var(--dim);font-size:13px;font-weight:600;vertical-align:bottom;white-space:normal;
overflow-wrap:normal}
.r{text-align:right}.r+td:not(.r),.r+th:not(.r){padding-left:24px}.w{min-width:14em;white-space:normal}
.n{min-width:7em;white-space:normal}
.pass,.fail,.caution{padding:1px 9px;border-radius:1em;font-size:.88em;font-weight:600;white-space:nowrap}
.pass{color:var(--good);background:var(--good-back)}.fail{color:var(--bad);background:var(--bad-back)}
.caution{color:var(--wary);background:var(--wary-back)}.lead{font-size:17px;font-weight:600}
.alert{color:var(--bad);font-weight:600}
.meter{display:inline-block;width:90px;height:8px;border-radius:4px;background:var(--rule);overflow:hidden}
.meter i{display:block;height:100%;background:var(--c0)}
.figures{display:flex;flex-wrap:wrap;gap:12px;margin:16px 0 0}
.figures div{flex:1 1 150px;padding:10px 16px;background:var(--card);border:1px solid var(--rule);border-radius:10px}
dt{color:var(--dim);font-size:13px}dd{margin:0;font-size:22px;font-weight:600}
.columns{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(330px,100%),1fr));gap:0 20px}
.columns>*{min-width:0}
summary{margin-top:8px;cursor:pointer;color:var(--dim)}
figure{margin:10px 0 0}figcaption{font-size:14px;font-weight:600}
.legend{display:flex;flex-wrap:wrap;gap:0 14px;font-size:13px}
.legend b{color:var(--ink);font-weight:400}
.legend i{display:inline-block;width:14px;margin-right:5px;border-top:3px solid;vertical-align:middle}
.legend .dashed i{border-top:2px dashed}
svg{display:block;width:100%;height:auto;font-size:12px}svg text{fill:var(--dim)}
svg text{stroke:var(--card);stroke-width:3;paint-order:stroke}
.grid{stroke:var(--rule)}.limit{stroke:var(--bad);stroke-dasharray:4 4}
.line{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round;stroke-linecap:round}
.dashed .line{stroke-width:1.5;stroke-dasharray:4 5}.mark{fill:currentColor}circle.mark{fill-opacity:.85}
.c0{color:var(--c0)}.c1{color:var(--c1)}.c2{color:var(--c2)}.c3{color:var(--c3)}.c4{color:var(--c4)}
.c5{color:var(--c5)}.c6{color:var(--c6)}.c7{color:var(--c7)}.ink{color:var(--ink)}
@media print{section{break-inside:avoid}}
)";

/// The length of the UTF-8 character at the start of `text`; 0 for a stray byte or a control character.
size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return (lead >= ' ' && lead != 0x7f) || lead == '\n' || lead == '\t' ? 1 : 0;
  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
  return std::all_of(text.begin() + 1, text.begin() + length, continues) ? length : 0;
}

Html table_row(const Row& row, std::string_view tag, std::string_view alignment) {
  std::string cells;
  size_t column = 0;
  for (const Cell& cell : row) {
    const char align = column < alignment.size() ? alignment[column] : 'l';
    std::string attributes = align == 'l' ? "" : fmt::format(R"( class="{}")", align);
    if (cell.span > 1) attributes = fmt::format(R"( class="w" colspan="{}")", cell.span);
    cells += fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, cell.content.markup());
    column += cell.span;
  }
  return element("tr", Html::raw(cells)) + "\n";
}

}  // namespace

Html::Html(std::string_view text) {
  while (!text.empty()) {
    const size_t length = character_length(text);
    switch (text[0]) {
      case '&': markup_ += "&amp;"; break;
      case '<': markup_ += "&lt;"; break;
      case '>': markup_ += "&gt;"; break;
      case '"': markup_ += "&quot;"; break;
      case '\'': markup_ += "&#39;"; break;
      default: markup_ += length > 0 ? text.substr(0, length) : "&#xfffd;";
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
}

Html Html::raw(std::string markup) {
  Html html;
  html.markup_ = std::move(markup);
  return html;
}

Html element(std::string_view tag, const Html& content, std::string_view css_class) {
  const std::string attribute = css_class.empty() ? "" : fmt::format(R"( class="{}")", Html(css_class).markup());
  return Html::raw(fmt::format("<{0}{1}>{2}</{0}>", tag, attribute, content.markup()));
}

Html verdict(bool passed) { return element("span", passed ? "PASS" : "FAIL", passed ? "pass" : "fail"); }

Html meter(double share) {
  const double percent = share > 0 ? 100 * std::min(share, 1.0) : 0;
  return element("span", Html::raw(fmt::format(R"(<i style="width:{:.1f}%"></i>)", percent)), "meter");
}

Html list(const std::vector<Html>& items) {
  Html content;
  for (const Html& item : items) content += element("li", item);
  return items.empty() ? Html() : element("ul", content);
}

Html table(const std::vector<Row>& rows, std::string_view alignment) {
  if (rows.size() < 2) return {};
  Html body;
  for (size_t i = 1; i < rows.size(); ++i) body += table_row(rows[i], "td", alignment);
  const Html head = element("thead", table_row(rows[0], "th", alignment));
  return element("div", element("table", head + element("tbody", body)), "scroll");
}

Html figures(const std::vector<std::pair<std::string, Html>>& items) {
  Html content;
  for (const auto& [label, value] : items) content += element("div", element("dt", label) + element("dd", value));
  return element("dl", content, "figures");
}

Html columns(const std::vector<Html>& parts) {
  Html content;
  for (const Html& part : parts) {
    if (!part.empty()) content += element("div", part);
  }
  return content.empty() ? content : element("div", content, "columns");
}

Html folded(const Html& summary, const Html& content) {
  return content.empty() ? content : element("details", element("summary", summary) + content);
}

Html section(const Html& title, const Html& lead, const Html& content) {
  if (content.empty()) return {};
  return element("section", element("h2", title) + (lead.empty() ? lead : note(lead)) + content) + "\n";
}

std::string page(std::string_view title, const Html& subtitle, const Html& body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<header><h1>{0}</h1><p>{2}</p></header>
<main>
{3}</main>
<footer>Simulated by sfpusim {4}.</footer>
</body>
</html>
)",
                     Html(title).markup(), style, subtitle.markup(), body.markup(), version());
}

}  // namespace sfpusim::html
