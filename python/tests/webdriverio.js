// Fills a form with WebdriverIO. Arguments: the server's address, and the capabilities as JSON.
const assert = require("node:assert");
const { remote } = require("webdriverio");

async function main(url, capabilities) {
  const driver = await remote({ hostname: url.hostname, port: Number(url.port), capabilities, logLevel: "error" });
  try {
    const name = await driver.$("//Edit[@Name='Name']");
    await name.waitForDisplayed();
    await name.setValue("Ada");
    assert.equal(await name.getText(), "Ada");
    await driver.$("//CheckBox[@Name='Agree']").click();
    await driver.$("//Button[@Name='Save']").click();
  } finally {
    await driver.deleteSession();
  }
}

main(new URL(process.argv[2]), { ...JSON.parse(process.argv[3]), "appium:automationName": "deskhand" });
