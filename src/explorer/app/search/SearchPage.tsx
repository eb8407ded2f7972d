import { useAnswer } from "../api/answers";
import { Items, List } from "../lists/List";
import { useListing } from "../lists/listing";
import { useParam, useTitle } from "../shell/router";
import { TimeNotice } from "../time/TimeBar";
import { AssetLink, ColumnLink, ObjectLink } from "../ui/links";
import { FOUND_ASSETS, FOUND_COLUMNS, FOUND_OBJECTS } from "./queries";

export function SearchPage() {
  const text = useParam("text") ?? "";
  useTitle(`Search for ${text}`);
  const [assets, objects, columns] = [useListing(50), useListing(20, "objects"), useListing(20, "columns")];
  return (
    <>
      <TimeNotice />
      <div className="scroll">
        <div className="page">
          <h1 className="value">Matches for “{text}”</h1>
          <div className="halves">
            <List
              title="Assets"
              listing={assets}
              of={useAnswer(FOUND_ASSETS, { text, ...assets.page }, (data) => data.search)}
              empty="No asset that you can see matches."
            >
              {(found) => (
                <Items of={found}>
                  {(asset) => (
                    <>
                      <AssetLink asset={asset} />
                      {asset.description && <small className="clip">{asset.description}</small>}
                    </>
                  )}
                </Items>
              )}
            </List>
            <div className="stack sections">
              <List
                title="Objects"
                listing={objects}
                of={useAnswer(FOUND_OBJECTS, { text, ...objects.page }, (data) => data.searchObjects)}
                empty="No object that you can see has this in its key or title."
              >
                {(found) => <Items of={found}>{(object) => <ObjectLink object={object} />}</Items>}
              </List>
              <List
                title="Columns"
                listing={columns}
                of={useAnswer(FOUND_COLUMNS, { text, ...columns.page }, (data) => data.columns)}
                empty="No column that you can see has this name."
              >
                {(found) => (
                  <Items of={found}>
                    {(column) => (
                      <span>
                        <ColumnLink column={column} />
                      </span>
                    )}
                  </Items>
                )}
              </List>
            </div>
          </div>
        </div>
      </div>
    </>
  );
}
