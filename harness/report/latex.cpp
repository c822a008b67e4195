#include "report/latex.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/answer.hpp"
#include "report/tables.hpp"
#include "support/strings.hpp"

namespace lockstep::detail {
namespace {

// pdfLaTeX stops at Greek letters and most mathematical signs, which are common in the names of axes and units.
std::string with_math_commands(std::string text) {
  constexpr std::string_view commands =
      "α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda μ mu ν nu ξ xi π pi "
      "ρ rho σ sigma τ tau υ upsilon φ phi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma "
      "Φ Phi Ψ Psi Ω Omega ≤ leq ≥ geq ≠ neq ≈ approx ∞ infty √ surd";
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return text;
  for (std::string_view rest = commands; !rest.empty();) {
    const std::string_view sign = take_until(rest, ' ');
    text = replaced(text, {{sign, fmt::format("\\ensuremath{{\\{}}}", take_until(rest, ' '))}});
  }
  return replaced(text, {{"\u2212", "\\ensuremath{-}"}});
}

std::string latex_cell(const std::string& text) {
  if (text.starts_with("2^") && is_digits(text.substr(2))) return "$2^{" + text.substr(2) + "}$";
  std::string escaped = with_math_commands(replaced(printable(text), {{"\\", "\\textbackslash{}"},
                                                                      {"^", "\\textasciicircum{}"},
                                                                      {"~", "\\textasciitilde{}"},
                                                                      {"`", "\\textasciigrave{}"},
                                                                      {"<", "\\textless{}"},
                                                                      {">", "\\textgreater{}"},
                                                                      {"|", "\\textbar{}"},
                                                                      {"{", "\\{"},
                                                                      {"}", "\\}"},
                                                                      {"$", "\\$"},
                                                                      {"&", "\\&"},
                                                                      {"#", "\\#"},
                                                                      {"%", "\\%"},
                                                                      {"_", "\\_"}}));
  // LaTeX would join hyphens into a dash.
  for (std::size_t at = 0; (at = escaped.find("--", at)) != std::string::npos;) escaped.insert(++at, "{}");
  // LaTeX would read a leading [ or * as an argument of the \\ that ends the row before.
  const std::string_view start = trimmed(escaped);
  return start.starts_with('[') || start.starts_with('*') ? "{}" + escaped : escaped;
}

std::string latex_row(std::vector<std::string> cells) {
  std::ranges::transform(cells, cells.begin(), latex_cell);
  return join(cells, " & ") + " \\\\\n";
}

}  // namespace

std::string latex_comment(std::string_view text) {
  // TeX reads ^^M as the end of a line, and so of the comment.
  return "% " + replaced(printable(text), {{"^^", "^ ^ "}}) + "\n";
}

std::string to_latex(const table& shown) {
  if (shown.lines.empty()) return "";
  std::string columns;
  for (std::size_t column = 0; column < shown.header.size(); ++column) {
    const auto is_figure = [&](const std::vector<std::string>& line) {
      return line.at(column).find_first_of("0123456789+-") == 0 || line[column].empty();
    };
    columns += std::ranges::all_of(shown.lines, is_figure) ? 'r' : 'l';
  }
  std::string text =
      fmt::format("\n{}\\begin{{tabular}}{{{}}}\n\\hline\n{}\\hline\n",
                  shown.title.empty() ? "" : latex_comment(shown.title), columns, latex_row(shown.header));
  for (const std::vector<std::string>& line : shown.lines) text += latex_row(line);
  return text + "\\hline\n\\end{tabular}\n";
}

std::string to_latex(std::span<const result> results, const report_options& options) {
  std::string text;
  for (const result& contents : results) {
    text += (text.empty() ? "" : "\n") + latex_comment(contents.study.name + ": " + contents.study.question) +
            latex_comment(where_and_when(contents));
    for (const std::string& sentence : notes(contents)) text += latex_comment(sentence);
    for (const std::string& sentence : answer(contents, options)) text += latex_comment(sentence);
    for (const table& shown : tables(contents, options)) text += to_latex(shown);
  }
  return text;
}

}  // namespace lockstep::detail
