const results = JSON.parse(document.getElementById("results").textContent);
document.body.append(results.summary);
