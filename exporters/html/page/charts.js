import { canvasById, keepDrawn, themeValue } from "./dom.js";

export function setUpCharts() {
  Chart.defaults.animation = false;
  Chart.defaults.maintainAspectRatio = false;
  Chart.defaults.font.family = themeValue("font");
  Chart.defaults.font.size = 11.5;
  Chart.defaults.plugins.legend.labels.boxWidth = 10;
  Chart.defaults.plugins.legend.labels.boxHeight = 10;
  Chart.defaults.plugins.legend.position = "bottom";
  // Between the two themes' own greys, as a chart keeps the colours that it was made with.
  Chart.defaults.borderColor = "#8894a42e";
  keepDrawn(() => (Chart.defaults.color = themeValue("muted")));
}

/**
 * Replaces any chart that the canvas had. Series that are 0 throughout are left out.
 * @param {string} id @param {string[]} labels
 * @param {(Series & {values: number[]})[]} series
 * @param {(value: number) => string} format @param {"x" | "y"} [indexAxis]
 */
export function barChart(id, labels, series, format, indexAxis = "x") {
  Chart.getChart(id)?.destroy();
  const datasets = series
    .filter(({ values }) => values.some((value) => value > 0))
    .map(({ name, colour, values }) => ({
      label: name,
      data: values,
      backgroundColor: colour,
      maxBarThickness: 64,
      ...(labels.length > 48 ? { barPercentage: 1, categoryPercentage: 1 } : {}),
    }));
  return new Chart(canvasById(id), {
    type: "bar",
    data: { labels, datasets },
    options: {
      indexAxis,
      interaction: { mode: "index", axis: indexAxis, intersect: false },
      scales: {
        [indexAxis]: {
          stacked: true,
          grid: { display: false },
          ticks: { maxRotation: 0, autoSkip: indexAxis === "x", autoSkipPadding: 14 },
        },
        [indexAxis === "x" ? "y" : "x"]: {
          stacked: true,
          ticks: {
            maxTicksLimit: 6,
            callback: (value) => format(Number(value)).replace(/\.0(?!\d)/, ""),
          },
        },
      },
      plugins: {
        legend: { display: series.length > 1 },
        tooltip: {
          callbacks: { label: (item) => `${item.dataset.label}: ${format(Number(item.raw))}` },
        },
      },
    },
  });
}
