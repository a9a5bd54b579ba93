import { button, el, fill, titled } from "./dom.js";

const FIRST_ROWS = 12;
const MORE_ROWS = 100;

/** @template Row */
export class SortableTable {
  /**
   * @param {HTMLElement} holder @param {TableColumn<Row>[]} columns
   * @param {number} sortedBy the column that comes sorted, largest first
   * @param {(row: Row) => Node} [detailOf] what a click on a row opens
   */
  constructor(holder, columns, sortedBy, detailOf) {
    this.holder = holder;
    this.columns = columns;
    this.sorted = columns[sortedBy];
    this.descending = true;
    this.detailOf = detailOf;
    this.limit = FIRST_ROWS;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Row | undefined} */
    this.opened = undefined;
  }

  /** @param {Row[]} rows @param {Row} [opened] */
  show(rows, opened) {
    this.rows = [...rows];
    this.opened = opened;
    this.limit = FIRST_ROWS;
    this.draw();
  }

  /** What was not measured comes last either way. @param {Row} left @param {Row} right */
  compare(left, right) {
    const [one, other] = [this.sorted.value(left), this.sorted.value(right)];
    if (one === null || other === null) {
      return Number(one === null) - Number(other === null);
    }
    return (Number(one > other) - Number(one < other)) * (this.descending ? -1 : 1);
  }

  /** @param {TableColumn<Row>} column */
  heading(column) {
    const sort = button("button", column.title, () => {
      this.descending = column === this.sorted ? !this.descending : !column.isText;
      this.sorted = column;
      this.draw();
    });
    const heading = el(column.isText ? "th.text" : "th", titled(sort, column.hint ?? ""));
    if (column === this.sorted) {
      heading.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    }
    return heading;
  }

  /** @param {Row} row */
  linesOf(row) {
    const cells = this.columns.map(({ isText, show, value }) =>
      el(isText ? "td.text" : "td", show ? show(row) : String(value(row))),
    );
    if (!this.detailOf) {
      return [el("tr", ...cells)];
    }
    const line = el("tr.opens", ...cells);
    line.addEventListener("click", () => {
      this.opened = row === this.opened ? undefined : row;
      this.draw();
    });
    if (row !== this.opened) {
      return [line];
    }
    const detail = el("td", this.detailOf(row));
    detail.setAttribute("colspan", String(cells.length));
    return [line, el("tr.detail", detail)];
  }

  draw() {
    this.rows.sort((left, right) => this.compare(left, right));
    const shown = this.rows.filter((row, index) => index < this.limit || row === this.opened);
    const table = el(
      "table",
      el("thead", el("tr", ...this.columns.map((column) => this.heading(column)))),
      el("tbody", ...shown.flatMap((row) => this.linesOf(row))),
    );
    const hidden = this.rows.length - shown.length;
    const more = button("button.more", `Show more (${hidden} left)`, () => {
      this.limit += MORE_ROWS;
      this.draw();
    });
    fill(this.holder, el("div.scroller", table), hidden > 0 && more);
  }
}

/**
 * @template Row
 * @param {string} title @param {(row: Row) => number | null} value
 * @param {(value: number | null) => string} format @param {string} [hint]
 * @returns {TableColumn<Row>}
 */
export function numberColumn(title, value, format, hint) {
  return { title, hint, value, show: (row) => format(value(row)) };
}

/** Says so if the page holds only the first `shown` of `count` rows.
 * @param {HTMLElement} holder @param {number} shown @param {number} count */
export function noteMissingRows(holder, shown, count) {
  if (count > shown) {
    holder.after(el("p.note", `The largest ${shown} of ${count}. The JSON and CSV have them all.`));
  }
}
