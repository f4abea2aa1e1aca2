// A table, in tabs.
import { link, pathOf, request } from "./api.js";
import { heading } from "./catalog.js";
import {
  badge, bars, bytes, card, cardWith, code, columns, count, counted, el, facts, faint, figures, grid,
  lines, problem, scrolling, time,
} from "./dom.js";
import { historyCard, newestFirst } from "./history.js";
import { flatten, schemaTab } from "./schema.js";

function overviewTab(table) {
  const { metadata, schema } = table;
  const summary = newestFirst(metadata)
    .find((snapshot) => snapshot["snapshot-id"] === metadata["current-snapshot-id"])?.summary ?? {};
  const names = new Map(flatten(schema).map(({ id, path }) => [id, path]));
  const term = ({ transform, "source-id": id, direction }) =>
    (transform === "identity" ? names.get(id) : `${transform}(${names.get(id) ?? id})`) +
    (direction === "desc" ? " DESC" : "");
  function terms(all, key, id) {
    const { fields } = metadata[all].find((one) => one[key] === metadata[id]);
    return fields.length > 0 ? code(fields.map(term).join(", ")) : faint("None");
  }
  return [
    figures([
      ["Stored rows", count(summary["total-records"])],
      ["Size", bytes(summary["total-files-size"])],
      ["Data files", count(summary["total-data-files"])],
      ["Delete files", count(summary["total-delete-files"])],
      ["Snapshots", count(metadata.snapshots?.length ?? 0)],
    ]),
    historyCard(table, 8),
    columns(
      card("Details", facts([
        ["Partitioning", terms("partition-specs", "spec-id", "default-spec-id")],
        ["Sort order", terms("sort-orders", "order-id", "default-sort-order-id")],
        ["Format", `v${metadata["format-version"]}`],
        ["Changed", time(metadata["last-updated-ms"])],
        ["Location", code(metadata.location)],
        ["UUID", code(metadata["table-uuid"])],
      ])),
      card("Properties", facts(Object.entries(metadata.properties ?? {})))),
  ];
}

async function filesTab({ ask }) {
  const files = await ask("files");
  const sizes = files.sizes.map((bucket, i) => ({
    label: i + 1 < files.sizes.length ? `Under ${bytes(bucket["below-bytes"])}` : "Larger",
    size: bucket.files,
    words: counted(bucket.files, "file"),
  }));
  const partitions = files.partitions.map((one) => ({
    label: one.name || "Unpartitioned",
    size: one.bytes,
    words: `${bytes(one.bytes)} in ${counted(one.files, "file")}`,
  }));
  return [
    figures([
      ["Data files", count(files["data-files"])],
      ["Mean size", bytes(files["data-bytes"] / Math.max(1, files["data-files"]))],
      ["Partitions", count(files["partition-count"])],
      ["Delete files", count(files["delete-files"])],
      ["Manifests", count(files.manifests)],
    ]),
    card("File sizes", bars(sizes)),
    card("Largest partitions", bars(partitions)),
  ];
}

const stepLine = ({ action, reason, outcome, failed, held }) =>
  [badge(action, failed ? "bad" : outcome && !held ? "good" : "warn"), [reason, outcome].filter(Boolean).join(": ")];

async function healthTab({ ask, metadata }) {
  const isLeftAlone = metadata.properties?.["maintenance.enabled"]?.toLowerCase() === "false";
  const health = await ask("maintenance");
  async function click({ target }) {
    target.disabled = true;
    try {
      await ask("maintenance", "POST");
      dispatchEvent(new Event("hashchange"));
    } catch (error) {
      target.replaceWith(problem(error));
    }
  }
  const runs = health.runs.map((run) => [time(run["time-ms"]), run.principal,
    run.detail.steps ? lines(run.detail.steps.map(stepLine)) : [badge("failed", "bad"), run.detail.error]]);
  const isDue = health.due.length > 0;
  return [
    cardWith("Health", isDue && health["may-run"] && el("button", { click }, "Do this now"),
      isLeftAlone ? el("p", {}, "Not checked, since maintenance.enabled is false.") :
        isDue ? lines(health.due.map(stepLine)) : el("p", {}, badge("healthy", "good"), "No maintenance would pay."),
      el("p", { class: "faint" }, health.enabled ? "This table is maintained in the background." :
        "Background maintenance is off. The table property maintenance.enabled=true turns it on.")),
    card("Maintenance runs", runs.length > 0 ? grid(["Time", "Started by", "Steps"], runs) : faint("None yet")),
  ];
}

async function rowsTab({ ask, metadata, place }) {
  const { snapshot = "" } = place;
  const preview = await ask(`rows?${new URLSearchParams(snapshot ? { snapshot } : {})}`);
  const options = newestFirst(metadata).map(({ "snapshot-id": id, "timestamp-ms": when }) =>
    el("option", { value: id, selected: String(id) === snapshot }, `${time(when)} · ${id}`));
  const change = ({ target }) => location.assign(link({ ...place, snapshot: target.value }));
  const picker = el("select", { id: "snapshot", "aria-label": "Snapshot", change },
    el("option", { value: "" }, "The current snapshot"), options);
  const headings = preview.columns.map(({ name, type }) => el("span", { title: type }, name));
  const rows = preview.rows.map((row) => row.map((cell) => cell ?? faint("null")));
  return cardWith(`${preview.more ? "The first " : ""}${counted(rows.length, "row")}`, picker,
    scrolling("Rows", grid(headings, rows, "rows")));
}

const TABS = new Map([
  ["overview", overviewTab],
  ["schema", schemaTab],
  ["snapshots", (table) => historyCard(table, Number(table.place.most) || 200)],
  ["files", filesTab],
  ["health", healthTab],
  ["rows", rowsTab],
]);

export async function tableView(place) {
  const { space, table } = place;
  const path = pathOf(space, "tables", table);
  const { metadata } = await request(`v1/${path}`);
  const schema = metadata.schemas.find((one) => one["schema-id"] === metadata["current-schema-id"]);
  const ask = (what, method) => request(`api/${path}/${what}`, method);
  const shown = TABS.has(place.tab) ? place.tab : "overview";
  const tabs = [...TABS.keys()].map((tab) =>
    el("a", { id: `tab-${tab}`, href: link({ space, table, tab }), "aria-current": tab === shown && "page" },
      tab[0].toUpperCase() + tab.slice(1)));
  return [
    heading(space, table),
    el("nav", { class: "tabs", "aria-label": "Table" }, tabs),
    await Promise.resolve({ metadata, schema, place, ask }).then(TABS.get(shown)).catch(problem),
  ];
}
