// Draw the dressed avatar in `element`, coloured by `data.maps[mapName]` if that exists. `data` is from `build_viewer_data`.
function drawTryOn(element, data, mapName) {
  const meshStyle = {
    type: "mesh3d",
    hoverinfo: "skip",
    lighting: { ambient: 0.55, diffuse: 0.6, specular: 0.08, roughness: 0.7, fresnel: 0.1, vertexnormalsepsilon: 0, facenormalsepsilon: 0 },
    lightposition: { x: -1e4, y: 1e4, z: 1e4 },
  };
  const hiddenAxis = { visible: false, showspikes: false };
  const layout = {
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    uirevision: "constant", // preserves the camera when the map changes
    scene: {
      xaxis: hiddenAxis,
      yaxis: hiddenAxis,
      zaxis: hiddenAxis,
      aspectmode: "data",
      dragmode: "turntable",
      camera: { eye: { x: 2.45, y: 1.2, z: 0.2 }, center: { x: 0, y: 0, z: -0.08 } },
    },
  };
  const map = data.maps[mapName];
  const mapStyle = map && {
    intensity: map.values,
    colorscale: data.ramp,
    cmin: 0,
    cmax: map.top,
    showscale: false,
    hoverinfo: "text",
    text: map.values.map((value) => `${value} ${map.unit}`),
  };
  const seamStyle = { type: "scatter3d", mode: "lines", hoverinfo: "skip", line: { color: data.thread, width: 3 } };
  const traces = [{ ...meshStyle, ...data.body }, { ...meshStyle, ...data.garment, ...mapStyle }, { ...seamStyle, ...data.seams }];
  return Plotly.react(element, traces, layout, { displayModeBar: false, responsive: true });
}
