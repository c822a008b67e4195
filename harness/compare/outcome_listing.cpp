#include "compare/outcome_listing.hpp"

#include "report/numbers.hpp"

namespace lockstep::detail {

listing empty_outcome_listing() {
  return {.format = "lockstep-reproduction",
          .fields = {"line",
                     "benchmark",
                     "axes",
                     "published_gpu",
                     "measured_gpu",
                     "published_ratio",
                     "published_verdict",
                     "measured_ratio",
                     "low",
                     "high",
                     "measured_verdict",
                     "outcome",
                     "why",
                     "measured_axes",
                     "ref_variant",
                     "cmp_variant",
                     "unit",
                     "published_ref",
                     "published_cmp",
                     "measured_ref",
                     "measured_cmp"},
          .counts = {{"reproduced", 0}, {"same direction", 0}, {"contradicted", 0}, {"unsure", 0}}};
}

void add_outcome_line(listing& shown, const published_row& row, const matched_row& found, const measured_set& measured,
                      bool shows_values) {
  using number = std::optional<double>;
  const auto published_value = [&](const published_side& side) {
    return side.value && !row.in.is_relative() ? number(side.value->middle()) : number();
  };
  const auto measured_value = [&](variant_place variant) {
    const bool has_time = variant && !found.row->times[*variant].runs.empty();
    return has_time ? in_unit(found.row->times[*variant].us, row.in, found.row->work) : number();
  };
  const auto text = [&](number value) { return value ? figure_text(*value, row.in) : "-"; };
  const auto name = [&](variant_place variant) { return variant ? measured.variants[*variant] : ""; };
  const auto figure = [&](double row_verdict::* which) {
    return found.measured_verdict ? number(found.measured_verdict->*which) : number();
  };
  const rederived published = rederive(row);
  const number theirs = row.has_both() ? number(time_ratio(row, published)) : number();

  axis_values cells;
  if (row.form == row_form::single) {
    cells = {{"Variant", found.reference && measured.is_a_study ? name(found.reference) : row.reference.name},
             {"Published", text(published_value(row.reference))},
             {"Measured", text(measured_value(found.reference))}};
  } else {
    if (row.form == row_form::pair && !(row.reference.name + row.compared.name).empty()) {
      cells = {{"Ref", row.reference.name}, {"Cmp", row.compared.name}};
    }
    if ((row.form == row_form::pair || shows_values) && !row.in.is_relative()) {
      cells.insert(cells.end(), {{"Published Ref", text(published_value(row.reference))},
                                 {"Measured Ref", text(measured_value(found.reference))},
                                 {"Published Cmp", text(published_value(row.compared))},
                                 {"Measured Cmp", text(measured_value(found.compared))}});
    }
    cells.push_back({"Published Cmp/Ref", ratio_text(theirs)});
    if (row.form != row_form::pair) cells.push_back({"Published verdict", name_of(published.said)});
    const std::string interval =
        ratio_text(figure(&row_verdict::low)) + " to " + ratio_text(figure(&row_verdict::high));
    cells.insert(cells.end(), {{"Measured Cmp/Ref", ratio_text(figure(&row_verdict::ratio))},
                               {"95% interval", found.measured_verdict != nullptr ? interval : "-"}});
  }
  cells.insert(cells.end(), {{"Outcome", name_of(found.judged.said)}, {"Why", found.judged.why}});
  shown.add_line(title_of(row), shown_axes(row), cells);
  shown.records.push_back({static_cast<double>(row.line),
                           row.benchmark,
                           shown_axes(row),
                           row.gpu,
                           found.row != nullptr ? found.row->gpu : "",
                           theirs,
                           row.form == row_form::single ? "" : name_of(published.said),
                           figure(&row_verdict::ratio),
                           figure(&row_verdict::low),
                           figure(&row_verdict::high),
                           found.measured_verdict != nullptr ? name_of(found.measured_verdict->said) : "",
                           name_of(found.judged.said),
                           found.judged.why,
                           found.row != nullptr ? found.row->axes : axis_values{},
                           name(found.reference),
                           name(found.compared),
                           row.in.standard,
                           published_value(row.reference),
                           published_value(row.compared),
                           measured_value(found.reference),
                           measured_value(found.compared)});
  shown.count(name_of(found.judged.said));
}

}  // namespace lockstep::detail
